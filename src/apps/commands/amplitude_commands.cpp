// The commands that need only amplitudes: `me`, `export` and `check`.

#include "apps/commands/context.hpp"
#include "core/support/error.hpp"
#include "jobs/evaluate/export.hpp"
#include "jobs/evaluate/invariance.hpp"
#include "jobs/evaluate/matrix_elements.hpp"
#include "physics/setup/setup.hpp"
#include "physics/setup/warnings.hpp"
#include "runtime/gpu/backends.hpp"

namespace hemera::commands {

Outcome run_me(const Options& options, Ranks& ranks, Reporter& reporter) {
    CardContext context(options, ranks, reporter);
    const Model model = model_of(context.card, reporter);
    const std::vector<Subprocess> subprocesses = subprocesses_of(context.card, model);
    warn_of_surprises(context.card, model, subprocesses, reporter);
    const std::optional<MatrixElements> result = matrix_elements(
        model, subprocesses, context.widths(), context.precision, options.momenta, context.machine.dispatcher());
    if (!result) return {};
    std::string text;
    for (const double value : result->values) text += fmt::format("{:.16e}\n", value);
    if (result->redone > 0) reporter.note(fmt::format("{} point(s) were redone in double precision.", result->redone));
    return context.outcome({{"me2", result->values}, {"redone", result->redone}}, text);
}

Outcome run_export(const Options& options, Ranks& ranks, Reporter& reporter) {
    if (!ranks.is_leader()) return {};
    const Card card = only_card(options, reporter);
    const Model model = model_of(card, reporter);
    const std::vector<Subprocess> subprocesses = subprocesses_of(card, model);
    warn_of_surprises(card, model, subprocesses, reporter);
    const std::vector<AmplitudeClass> classes = group_by_amplitude(subprocesses, model);
    const bool is_of_backend = gpu::backend_named(options.machine.backend) != nullptr;
    const std::string language =
        !options.language.empty() ? options.language : (is_of_backend ? options.machine.backend : "c");
    const ExportRequest request{options.output.value_or(options.name), options.name, language,
                                card.widths.value_or(Widths::stable)};
    const auto [files, build_command] = export_amplitudes(model, classes, request);
    return outcome_of({{"files", std::vector<std::string>(files.begin(), files.end())},
                       {"amplitudes", classes.size()},
                       {"build", build_command}},
                      fmt::format("Exported: {} amplitude(s) in {}. To test them there: {} && ./check\n",
                                  classes.size(), request.folder.string(), build_command));
}

Outcome run_check(const Options& options, Ranks& ranks, Reporter& reporter) {
    CardContext context(options, ranks, reporter);
    const Model model = model_of(context.card, reporter);
    if (context.precision != Precision::full)
        throw InputError("the invariances are checked in double precision only. Use 'hemera compare' for others.");
    if (!ranks.is_leader()) return {};
    Json rows = Json::array();
    std::string text = fmt::format("{:>9} {:>9}\n", "Lorentz", "gauge");
    bool passed = true;
    for (const AmplitudeClass& members : group_by_amplitude(subprocesses_of(context.card, model), model)) {
        const Invariance result =
            check_invariance(model, members[0], options.points, context.card.seed, context.machine.device());
        const std::string name = members[0].name(model);
        rows.push_back({{"name", name},
                        {"lorentz", result.lorentz},
                        {"gauge", result.gauge ? Json(*result.gauge) : Json()},
                        {"passed", result.holds()}});
        text += fmt::format("{:9.1e} {:>9} {:6} {}\n", result.lorentz,
                            result.gauge ? fmt::format("{:.1e}", *result.gauge) : "-", result.holds() ? "ok" : "FAILED",
                            name);
        passed = passed && result.holds();
    }
    Outcome outcome =
        context.outcome({{"passed", passed}, {"tolerance", Invariance::tolerance}, {"subprocesses", rows}}, text);
    if (!passed)
        outcome.failure =
            "an invariance is broken. Required or excluded particles can do that by splitting a gauge-invariant set of "
            "diagrams.";
    if (!passed && model.has_complex_masses())
        outcome.failure += " In the complex-mass scheme, so can an external particle that has a width.";
    return outcome;
}

}  // namespace hemera::commands
