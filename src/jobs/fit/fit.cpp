#include "jobs/fit/fit.hpp"

#include <algorithm>

#include "core/support/files.hpp"
#include "io/tables/file_list.hpp"
#include "jobs/fit/calibration_file.hpp"
#include "jobs/fit/contour.hpp"
#include "jobs/fit/fit_figure.hpp"
#include "jobs/fit/fit_review.hpp"
#include "jobs/fit/sweights.hpp"
#include "jobs/fit/toy_study.hpp"
#include "jobs/fit/workspace.hpp"

namespace hemera {

namespace {

class FitJob {
  public:
    /// The `ranks` share the data, and those of the `toy_dispatcher` share the toys.
    FitJob(const FitCard& card, const FitFiles& files, Machine& machine, Ranks& ranks, Dispatcher& toy_dispatcher,
           Reporter& reporter)
        : card_(card),
          files_(files),
          machine_(machine),
          ranks_(ranks),
          toy_dispatcher_(toy_dispatcher),
          reporter_(reporter) {}

    std::optional<FitOutcome> run() {
        const Stopwatch clock;
        const bool has_data = FitSamples::has_data(card_, files_.data);
        if (toy_dispatcher_.is_leader()) check_outputs(has_data);
        if (!has_data && card_.toys == 0 && !files_.toy_events)
            throw InputError("there are no data to fit. Name their file after the card, or ask for --toys.");
        if (card_.calibration && has_data) calibration_ = read_calibration(*card_.calibration);
        const FitSamples samples(card_, files_.data, ranks_, machine_.host(), files_.sweights.has_value());
        if (calibration_) require_matching_calibration(*calibration_, card_, samples.models[0]);
        if (files_.sweights) std::ranges::for_each(samples.models, require_sweights);
        ToyExperiments toys(card_, samples, toy_dispatcher_);
        if (card_.toys > 0 && !toys.lead()) return std::nullopt;
        Numbers values;
        std::ranges::transform(card_.parameters, std::back_inserter(values), &FitParameter::value);
        if (has_data) {
            Likelihood likelihood = samples.likelihood(machine_.dispatcher(), ranks_);
            if (!ranks_.is_leader()) return likelihood.serve(), std::nullopt;
            std::optional<Workspace> workspace;
            if (files_.workspace) workspace.emplace(card_, samples);
            outcome_.setup_seconds = clock.seconds();
            fit_data(samples, likelihood, values);
            if (!outcome_.fit->failure.empty()) return outcome_;
            if (workspace) workspace->write(*files_.workspace, *outcome_.fit, reporter_);
            values = outcome_.fit->values();
        } else {
            samples.report_selections(reporter_);
            review_densities(card_, samples, nullptr, values, reporter_);
        }
        if (files_.sweights)
            write_sweights(*files_.sweights, samples.models, samples.data, values,
                           files_.data ? files_.data->first_entry() : 0);
        if (card_.toys == 0 && !files_.toy_events) return outcome_;
        if (card_.calibration) reporter_.note("Toys come from the fit's own model, so they are not calibrated.");
        if (files_.toy_events) write_toy(*files_.toy_events, card_, samples, values);
        if (card_.toys > 0) outcome_.toys = toys.study(values, files_.toy_fits, reporter_);
        return outcome_;
    }

  private:
    /// Refuses outputs that cannot be written or that would replace an input, before any time is spent.
    void check_outputs(bool has_data) const {
        std::vector<std::filesystem::path> taken = card_.all.named_files();
        taken.push_back(card_.file);
        for (const SampleCard& sample : card_.samples) {
            if (sample.file) std::ranges::move(list_files({*sample.file}), std::back_inserter(taken));
        }
        if (card_.calibration) taken.push_back(*card_.calibration);
        if (files_.data) std::ranges::move(files_.data->paths(), std::back_inserter(taken));
        for (const auto& output :
             {files_.plot, files_.toy_fits, files_.toy_events, files_.sweights, files_.workspace}) {
            if (!output) continue;
            refuse_to_replace(*output, taken);
            require_writable(taken.emplace_back(*output));
        }
        if (files_.plot) require_drawable(*files_.plot);
        if (files_.toy_fits && card_.toys == 0)
            throw InputError("-o takes the fits of toys. Add --toys N; or, for the result, use --json.");
        if (files_.sweights && !has_data) throw InputError("--sweights needs events. Name their file after the card.");
        if (files_.workspace && !has_data) throw InputError("--workspace needs data. Name their file after the card.");
    }

    /// Runs the fit. If it cannot even start, the densities' warnings are reported too, since they may explain why.
    RestartedFit minimised(const FitSamples& samples, Likelihood& likelihood, const Numbers& start) const {
        try {
            return fit_with_restarts(likelihood, card_, samples.models, reporter_);
        } catch (const InputError&) {
            review_densities(card_, samples, &likelihood, start, reporter_);
            throw;
        }
    }

    /// Matrix-element weights never describe events exactly, so their fits take the errors from the events' scores.
    /// So does every calibrated fit, since its pull widths were measured with such errors.
    bool wants_sandwich(const FitSamples& samples, const Likelihood& likelihood) const {
        if (calibration_) return true;
        const auto has_no_weights = [](const SampleModel& model) { return model.weight_columns.empty(); };
        if (likelihood.is_weighted() || std::ranges::all_of(samples.models, has_no_weights)) return false;
        if (likelihood.events() >= card_.fewest_events_for_sandwich()) return true;
        reporter_.note(
            fmt::format("With fewer than {} events, the errors assume that the weights describe them exactly.",
                        card_.fewest_events_for_sandwich()));
        return false;
    }

    void add_calibrated(const Calibration& calibration, const FitResult& raw) {
        if (outcome_.events < card_.fewest_events_for_sandwich())
            throw InputError("{}: a calibrated fit needs at least {} events, and there are {}. Set calibration = \"\".",
                             card_.all.required("calibration").place(), card_.fewest_events_for_sandwich(),
                             outcome_.events);
        const CalibratedFit& calibrated =
            outcome_.calibrated.emplace(apply_calibration(calibration, card_, raw, outcome_.events));
        report_warnings(calibrated.warnings, reporter_);
    }

    /// Adds the MINOS errors, profiles and contours that the card asks for.
    void add_profiled(Minimiser& minimiser) const {
        const ErrorRequests& wanted = card_.errors;
        const auto name_of = [&](std::size_t parameter) { return card_.parameters[parameter].name; };
        std::vector<std::string> warnings;
        Profiler profiler(minimiser);
        for (const std::size_t parameter : wanted.minos) profiler.add_minos(parameter);
        for (const ErrorRequests::Profile& profile : wanted.profiles) {
            if (const std::size_t missing = profiler.add_profile(profile); missing > 0 && profile.range)
                warnings.push_back(
                    fmt::format("the profile of {} lacks {} points, at which the likelihood is not defined.",
                                name_of(profile.parameter), missing));
        }
        for (const auto& pair : wanted.contours) {
            for (const double level : wanted.contour_levels) {
                FitResult& result = minimiser.result;
                if (result.contours.emplace_back(contour_of(profiler, result, pair, level)).is_closed) continue;
                warnings.push_back(fmt::format(
                    "only a part of the {:g}% contour of {} and {} was found. It may be open: give them limits.",
                    100 * level, name_of(pair[0]), name_of(pair[1])));
            }
        }
        if (profiler.unconverged > 0)
            warnings.push_back(
                fmt::format("at {} points of the profiles, the fit of the other parameters did not converge. MINOS "
                            "errors and contours may be too small.",
                            profiler.unconverged));
        if (profiler.better_point) {
            std::string values;
            for (std::size_t i = 0; i < card_.parameters.size(); ++i) {
                if (!card_.parameters[i].is_fixed)
                    values += fmt::format("{}{} = {:.6g}", values.empty() ? "" : ", ", name_of(i),
                                          (*profiler.better_point)[i]);
            }
            warnings.push_back(
                fmt::format("the profile finds a better fit at {}. Start there, or use `restarts`.", values));
        }
        report_warnings(warnings, reporter_);
    }

    /// Adds what follows from a valid fit. Goodness belongs to the model as it was fitted, without any calibration.
    void add_consequences(const std::vector<FittedSample>& samples, const FitResult& raw, const FitResult& reported) {
        outcome_.derived = derived_values(card_, samples[0].model, reported);
        outcome_.yields = yields_in_ranges(card_, samples, reported);
        const auto check = [&](const QuotedValue& quoted, const std::string& where) {
            if (!std::isfinite(quoted.value + quoted.error))
                report_warnings(
                    {fmt::format("{}{} or its error is not defined at the fitted values.", quoted.name, where)},
                    reporter_);
        };
        for (const QuotedValue& derived : outcome_.derived) check(derived, "");
        for (const auto& [range, yields] : outcome_.yields) {
            for (const QuotedValue& yield : yields) check(yield, " in the range " + range);
        }
        for (const FittedSample& sample : samples) {
            if (card_.wants_goodness || sample.data.binning)
                std::ranges::move(goodness_of(sample, raw), std::back_inserter(outcome_.goodness));
        }
        if (card_.wants_goodness && outcome_.goodness.empty())
            reporter_.note("The fit has no observable whose goodness could be tested.");
    }

    void fit_data(const FitSamples& samples, Likelihood& likelihood, const Numbers& start) {
        samples.report_entry_counts(likelihood, reporter_);
        // Loading the minimiser now keeps that time out of the fit's.
        minuit_module();
        const Stopwatch clock;
        auto [minimiser, minima, warnings] = minimised(samples, likelihood, start);
        outcome_.fit_seconds = clock.seconds();
        outcome_.events = likelihood.events();
        outcome_.minima = std::move(minima);
        report_warnings(warnings, reporter_);
        std::vector<FittedSample> fitted;
        fitted.reserve(samples.models.size());
        for (std::size_t i = 0; i < samples.models.size(); ++i)
            fitted.push_back({samples.models[i], samples.data[i], likelihood, i});
        FitResult& result = minimiser->result;
        if (result.failure.empty()) {
            if (wants_sandwich(samples, likelihood)) minimiser->use_sandwich();
            add_profiled(*minimiser);
            review_fit(card_, samples, likelihood, result, reporter_);
            if (calibration_) add_calibrated(*calibration_, result);
        } else {
            review_densities(card_, samples, &likelihood, start, reporter_);
        }
        const FitResult& reported = outcome_.calibrated ? outcome_.calibrated->result : result;
        if (result.failure.empty()) add_consequences(fitted, result, reported);
        if (!result.failure.empty() && result.met_impossible_events) {
            reporter_.note(
                "At some trial points the density was zero or negative for an event. Limits may keep the fit away from "
                "them.");
        }
        if (files_.plot || files_.keeps_figure) outcome_.figure = figure_of(fitted, result.values(), reported);
        if (const Figure& figure = outcome_.figure; files_.plot) {
            if (figure.panels.empty() && result.failure.empty())
                throw InputError("there is no observable to plot. Ask for a likelihood curve with --profile NAME.");
            if (!figure.panels.empty()) write_figure(figure, *files_.plot);
        }
        outcome_.evaluations = likelihood.evaluations();
        outcome_.fit = std::move(result);
    }

    const FitCard& card_;
    const FitFiles& files_;
    Machine& machine_;
    Ranks& ranks_;
    Dispatcher& toy_dispatcher_;
    Reporter& reporter_;
    std::optional<Calibration> calibration_;
    FitOutcome outcome_;
};

}  // namespace

std::optional<FitOutcome> fit(const FitCard& card, const FitFiles& files, Machine& machine, Ranks& ranks,
                              Reporter& reporter) {
    if (card.toys == 0 && !files.toy_events && !files.sweights)
        return FitJob(card, files, machine, ranks, machine.dispatcher(), reporter).run();
    // Toys and sWeights need all events in one place. So rank 0 fits the data alone, and the others wait for toys.
    Ranks alone;
    if (card.toys > 0 && !FitSamples::has_pipe(card, files.data))
        return FitJob(card, files, machine, alone, machine.dispatcher(), reporter).run();
    if (!ranks.is_leader()) return std::nullopt;
    Dispatcher own_threads(machine.dispatcher().threads(), {&machine.host()});
    return FitJob(card, files, machine, alone, own_threads, reporter).run();
}

}  // namespace hemera
