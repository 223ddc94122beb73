// The command `calibrate`, and its result as text and as JSON.

#include "apps/commands/calibrate_command.hpp"

#include "apps/report/stored_results.hpp"
#include "jobs/fit/calibrate.hpp"

namespace hemera::commands {

namespace {

Json by_calibrated_parameter(const Calibration& calibration, const Numbers& values) {
    Json json = Json::object();
    for (auto value = values.begin(); const Calibration::Parameter& parameter : calibration.parameters)
        json[parameter.name] = *value++;
    return json;
}

std::string calibration_text(const Calibration& calibration) {
    std::string text = fmt::format("Calibration from {} samples, with {} pseudo-experiments of {} events from each\n",
                                   calibration.samples.size(), calibration.experiments, calibration.events);
    const auto add_line = [&](const std::string& label, double value, double error) {
        text += fmt::format("  {:28} {:>11.5g} +- {:.2g}\n", label, value, error);
    };
    for (std::size_t p = 0; const Calibration::Parameter& parameter : calibration.parameters) {
        text += fmt::format("Fitted {}\n", parameter.name);
        for (const Calibration::Sample& sample : calibration.samples)
            add_line(fmt::format("in {} (true {})", sample.name, sample.truth[p]), sample.fitted[p], sample.errors[p]);
        add_line(fmt::format("offset at {:.6g}", parameter.reference), parameter.offset, parameter.offset_error);
        for (std::size_t q = 0; q < parameter.slopes.size(); ++q)
            add_line("slope by true " + calibration.parameters[q].name, parameter.slopes[q], parameter.slope_errors[q]);
        add_line("pull width", parameter.pull_width, parameter.pull_width_error);
        ++p;
    }
    if (calibration.degrees_of_freedom() == 0) return text + "There are too few samples to test the linearity.\n";
    return text + fmt::format("Linearity: chi2 = {:.1f} for {} degree(s) of freedom, probability {:.2g}\n",
                              calibration.chi2, calibration.degrees_of_freedom(), calibration.chi2_probability());
}

}  // namespace

Json calibration_json(const Calibration& calibration, const std::vector<std::string>& warnings) {
    const auto named = [&](const Numbers& values) { return by_calibrated_parameter(calibration, values); };
    Json json{{"events", calibration.events},
              {"experiments", calibration.experiments},
              {"failed", calibration.failed},
              {"at_edge", calibration.at_edge},
              {"chi2", calibration.chi2},
              {"degrees_of_freedom", calibration.degrees_of_freedom()},
              {"chi2_probability", calibration.chi2_probability()},
              {"warnings", warnings}};
    for (const Calibration::Parameter& each : calibration.parameters) {
        json["parameters"][each.name] = {{"range", {each.low, each.high}}, {"reference", each.reference},
                                         {"offset", each.offset},          {"offset_error", each.offset_error},
                                         {"slope", named(each.slopes)},    {"slope_error", named(each.slope_errors)},
                                         {"pull_width", each.pull_width},  {"pull_width_error", each.pull_width_error}};
    }
    for (const Calibration::Sample& each : calibration.samples) {
        json["samples"][each.name] = {{"events", each.events},
                                      {"truth", named(each.truth)},
                                      {"fitted", named(each.fitted)},
                                      {"fitted_error", named(each.errors)},
                                      {"pull_width", named(each.pull_widths)},
                                      {"pull_width_error", named(each.pull_width_errors)}};
    }
    return json;
}

Outcome run_calibrate(const Options& options, Ranks& ranks, Reporter& reporter) {
    Options on_cpu = options;
    on_cpu.precision = "double";
    on_cpu.machine.backend = "cpu";
    Context context(on_cpu, ranks, reporter);
    if (!ranks.is_leader()) return {};
    if (!options.machine.backend.empty() && options.machine.backend != "cpu")
        reporter.note("A calibration always runs on the CPU.");
    const FitCard card(options.card_or_process, options.overrides);
    const CalibrationFiles files{.output = options.output.value_or("calibration.toml"), .plot = options.plot};
    const auto [calibration, figure] = calibrate(card, files, context.machine, reporter);
    Json json = calibration_json(calibration, calibration.doubts());
    json["output"] = files.output.string();
    json["report"] = report_part("calibrate", card.all.as_card(), figure);
    return context.outcome(
        json, calibration_text(calibration) + fmt::format("The calibration is in {}\n", files.output.string()));
}

}  // namespace hemera::commands
