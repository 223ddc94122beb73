// The command `fit`, and its result as text and as JSON.

#include <fmt/ranges.h>

#include "apps/commands/calibrate_command.hpp"
#include "apps/report/stored_results.hpp"
#include "jobs/fit/fit.hpp"

namespace hemera::commands {

namespace {

/// Formats a value with as many digits as its error warrants.
std::string rounded_like(double value, double error) {
    if (!(error > 0) || value == 0) return fmt::format("{:.8g}", value);
    const double digits = std::floor(std::log10(std::abs(value))) - std::floor(std::log10(error)) + 3;
    return fmt::format("{:#.{}g}", value, static_cast<int>(std::clamp(digits, 3.0, 16.0)));
}

void add_parameters(const FitCard& card, const FitResult& result, Json& json, std::string& text) {
    const bool is_valid = result.failure.empty();
    std::size_t width = 9;
    for (const FitParameter& given : card.parameters) width = std::max(width, given.name.size());
    text += fmt::format("{:{}} {:>16} {:>11}{}\n", "parameter", width, "value", "error",
                        !card.errors.minos.empty() && is_valid ? "  MINOS" : "");
    json["parameters"] = Json::object();
    for (auto found = result.parameters.begin(); const FitParameter& given : card.parameters) {
        Json& entry = json["parameters"][given.name];
        entry = {{"value", found->value},
                 {"error", is_valid ? Json(found->error) : Json()},
                 {"fixed", given.is_fixed},
                 {"at_limit", found->is_at_limit}};
        text += fmt::format("{:{}} {:>16} {:>11}", given.name, width, rounded_like(found->value, found->error),
                            given.is_fixed ? "fixed" : (is_valid ? fmt::format("{:#.3g}", found->error) : "?"));
        if (found->minos) {
            entry["minos"] = *found->minos;
            text += fmt::format("  {:+#.3g} {:+#.3g}", (*found->minos)[0], (*found->minos)[1]);
        }
        text += found++->is_at_limit ? "  at its limit\n" : "\n";
    }
}

/// Adds the errors from the Hessian alone, if they are not those of the result.
void add_hesse_errors(const FitCard& card, const FitResult& result, Json& json, std::string& text) {
    std::vector<std::string> listed;
    for (std::size_t i = 0; i < result.hesse_covariance.size(); ++i) {
        const double error = std::sqrt(result.hesse_covariance[i][i]);
        json["parameters"][card.parameters[i].name]["hesse_error"] = error;
        if (!card.parameters[i].is_fixed)
            listed.push_back(fmt::format("{:#.3g} for {}", error, card.parameters[i].name));
    }
    if (listed.empty()) return;
    text += fmt::format("Errors follow from the scatter of the events. The curvature of -ln L alone gives {}.\n",
                        fmt::join(listed, ", "));
}

void add_correlations(const FitCard& card, const FitResult& result, Json& json, std::string& text) {
    constexpr double worth_printing = 0.3;
    Json& found = json["correlation"] = {{"order", Json::array()}, {"matrix", Json::array()}};
    for (std::size_t i = 0; i < card.parameters.size(); ++i) {
        if (card.parameters[i].is_fixed) continue;
        found["order"].push_back(card.parameters[i].name);
        Json& row = found["matrix"].emplace_back();
        for (std::size_t j = 0; j < card.parameters.size(); ++j) {
            if (card.parameters[j].is_fixed) continue;
            const double correlation =
                result.covariance[i][j] / (result.parameters[i].error * result.parameters[j].error);
            row.push_back(correlation);
            if (j > i && std::abs(correlation) > worth_printing)
                text += fmt::format("Correlation of {} and {}: {:.3f}\n", card.parameters[i].name,
                                    card.parameters[j].name, correlation);
        }
    }
}

/// Adds the parts of each calibrated error, and the result before the calibration.
void add_calibration(const FitCard& card, const FitResult& raw, const CalibratedFit& calibrated, Json& json,
                     std::string& text) {
    text += fmt::format("Calibrated by {}:\n", card.calibration.value_or("").string());
    for (auto stored = calibrated.calibration.parameters.begin();
         const CalibratedFit::Errors& errors : calibrated.errors) {
        const FitResult::Parameter& before = raw.parameters[errors.parameter];
        Json& entry = json["parameters"][stored->name];
        entry.update({{"statistical_error", errors.statistical},
                      {"calibration_error", errors.of_calibration},
                      {"pull_width", stored->pull_width},
                      {"in_calibrated_range", errors.is_in_range},
                      {"uncalibrated",
                       {{"value", before.value}, {"error", before.error}, {"hesse_error", entry.at("hesse_error")}}}});
        entry.erase("hesse_error");
        text += fmt::format(
            "  {} was {} +- {:#.3g}. Its error is now {:#.3g} from the data, with a pull width of {:.3f}, "
            "and {:#.3g} from the calibration.\n",
            stored->name, rounded_like(before.value, before.error), before.error, errors.statistical,
            stored->pull_width, errors.of_calibration);
        ++stored;
    }
    json["calibration"] = calibration_json(calibrated.calibration, calibrated.warnings);
}

void add_quoted(const std::string& heading, const std::vector<QuotedValue>& values, Json& json, std::string& text) {
    text += heading + "\n";
    for (const auto& [name, value, error] : values) {
        json[name] = {{"value", value}, {"error", error}};
        text += fmt::format("  {} = {} +- {:#.3g}\n", name, rounded_like(value, error), error);
    }
}

void add_goodness(const std::vector<Goodness>& tests, Json& json, std::string& text) {
    for (const auto& [sample, observable, chi2, degrees, p_value] : tests) {
        json["goodness"].push_back(
            {{"sample", sample}, {"observable", observable}, {"chi2", chi2}, {"ndf", degrees}, {"p_value", p_value}});
        text += fmt::format("Goodness of fit in {}{}: chi2 = {:.1f} for {:.1f} degrees of freedom, {}\n", observable,
                            sample.empty() ? "" : " of " + sample, chi2, degrees,
                            std::isnan(p_value) ? "too few for a test" : fmt::format("p = {:.2g}", p_value));
    }
}

void add_minima(const FitCard& card, const std::vector<LocalMinimum>& minima, Json& json, std::string& text) {
    constexpr std::size_t most_printed = 5;
    json["minima"] = Json::array();
    text += fmt::format("{} starts found {} different minima:\n", card.restarts + 1, minima.size());
    for (const auto& [result, rise, starts] : minima) {
        Json& entry = json["minima"].emplace_back(Json{{"delta_nll", rise}, {"starts", starts}});
        std::vector<std::string> listed;
        for (auto found = result.parameters.begin(); const FitParameter& given : card.parameters) {
            entry["parameters"][given.name] = found->value;
            if (!given.is_fixed)
                listed.push_back(fmt::format("{} = {}", given.name, rounded_like(found->value, found->error)));
            ++found;
        }
        if (json["minima"].size() <= most_printed)
            text +=
                fmt::format("  {:.3f} above the best, from {} of them: {}\n", rise, starts, fmt::join(listed, ", "));
    }
}

void add_contours(const FitCard& card, const FitResult& result, Json& json, std::string& text) {
    for (const auto& [pair, level, rise, points, is_closed] : result.contours) {
        const std::array names{card.parameters[pair[0]].name, card.parameters[pair[1]].name};
        json["contours"].push_back({{"x", names[0]},
                                    {"y", names[1]},
                                    {"level", level},
                                    {"delta_nll", rise},
                                    {"closed", is_closed},
                                    {"points", points}});
        text += fmt::format("{:>16} {:>16}  on the {:g}% contour\n", names[0], names[1], 100 * level);
        for (const Numbers& point : points) {
            text += fmt::format("{:>16} {:>16}\n", rounded_like(point[0], result.parameters[pair[0]].error),
                                rounded_like(point[1], result.parameters[pair[1]].error));
        }
    }
}

void add_fit(const FitCard& card, const FitOutcome& outcome, Json& json, std::string& text) {
    const FitResult& result = outcome.calibrated ? outcome.calibrated->result : *outcome.fit;
    json.update(
        {{"valid", result.failure.empty()}, {"nll", result.nll}, {"edm", result.edm}, {"events", outcome.events}});
    text += fmt::format("{}: -ln L = {:.4f} from {} events  ({} evaluations, {:.3g} s)\n",
                        result.failure.empty() ? "Fit" : "FAILED fit", result.nll, outcome.events, outcome.evaluations,
                        outcome.fit_seconds);
    add_parameters(card, result, json, text);
    if (result.failure.empty()) add_correlations(card, result, json, text);
    add_hesse_errors(card, result, json, text);
    if (outcome.calibrated) add_calibration(card, *outcome.fit, *outcome.calibrated, json, text);
    if (!outcome.derived.empty()) add_quoted("Derived parameters:", outcome.derived, json["derived"], text);
    for (const auto& [range, yields] : outcome.yields)
        add_quoted(fmt::format("Events in the range {}:", range), yields, json["yields"][range], text);
    add_goodness(outcome.goodness, json, text);
    if (card.restarts > 0) add_minima(card, outcome.minima, json, text);
    add_contours(card, result, json, text);
    for (const auto& [parameter, values, rises] : result.profiles) {
        json["profiles"][card.parameters[parameter].name] = {{"values", values}, {"delta_nll", rises}};
        text += fmt::format("{:>16}  rise of -ln L\n", card.parameters[parameter].name);
        for (std::size_t i = 0; i < values.size(); ++i)
            text +=
                fmt::format("{:>16}  {:.3f}\n", rounded_like(values[i], result.parameters[parameter].error), rises[i]);
    }
    json.update({{"evaluations", outcome.evaluations},
                 {"setup_seconds", outcome.setup_seconds},
                 {"fit_seconds", outcome.fit_seconds}});
}

void add_toys(const FitCard& card, const ToyStudy& study, Json& json, std::string& text) {
    json["toys"] = {{"made", card.toys}, {"valid", study.valid}};
    text += fmt::format("Toys: {} of {} fits are valid\n", study.valid, card.toys);
    for (std::size_t i = 0; i < card.parameters.size() && study.valid > 1; ++i) {
        if (card.parameters[i].is_fixed) continue;
        const auto [mean, width] = study.pulls[i];
        const auto count = static_cast<double>(study.valid);
        json["toys"]["pulls"][card.parameters[i].name] = {{"mean", mean}, {"width", width}};
        text += fmt::format("  pulls of {}: mean {:.3f} +- {:.3f}, width {:.3f} +- {:.3f}\n", card.parameters[i].name,
                            mean, width / std::sqrt(count), width, width / std::sqrt(2 * count));
    }
}

}  // namespace

Outcome run_fit(const Options& options, Ranks& ranks, Reporter& reporter) {
    Options in_double = options;
    in_double.precision = "double";
    Context context(in_double, ranks, reporter);
    if (options.precision != in_double.precision) reporter.note("A fit is always in double precision.");
    const FitCard card(options.card_or_process, options.overrides);
    const FitFiles files{.data = joined_events_of(options, reporter),
                         .plot = options.plot,
                         .toy_fits = options.output,
                         .toy_events = options.toy_events,
                         .sweights = options.sweights,
                         .workspace = options.workspace,
                         .keeps_figure = options.json};
    const std::optional<FitOutcome> outcome = fit(card, files, context.machine, ranks, reporter);
    if (!outcome) return {};
    Json json = Json::object();
    std::string text;
    if (outcome->fit) add_fit(card, *outcome, json, text);
    if (outcome->toys) add_toys(card, *outcome->toys, json, text);
    const bool has_failed = outcome->fit && !outcome->fit->failure.empty();
    if (files.toy_events && !has_failed) text += fmt::format("A toy sample is in {}\n", files.toy_events->string());
    if (files.sweights && !has_failed) {
        json["output"] = files.sweights->string();
        text += fmt::format("The sWeights are in {}\n", files.sweights->string());
    }
    if (files.workspace && !has_failed) text += fmt::format("The workspace is in {}\n", files.workspace->string());
    json["report"] = report_part("fit", card.all.as_card(), outcome->figure);
    Outcome result = context.outcome(json, text);
    if (outcome->toys && outcome->toys->valid == 0)
        result.failure = "no toy's fit converged. Fit one with --toy-sample to see why.";
    if (has_failed) result.failure = fmt::format("the fit did not converge: {}.", outcome->fit->failure);
    return result;
}

}  // namespace hemera::commands
