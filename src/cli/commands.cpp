#include "cli/commands.hpp"

#include <algorithm>

#include "cli/context.hpp"
#include "evaluate/benchmark.hpp"
#include "evaluate/export.hpp"
#include "evaluate/invariance.hpp"
#include "evaluate/matrix_elements.hpp"
#include "generate/setup.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace hemera::cli {

namespace {

std::vector<int> architectures_of(const std::vector<std::string>& names) {
    std::vector<int> numbers;
    for (const std::string& name : names) {
        const std::optional<int> number = to_integer(std::string_view(name).substr(name.starts_with("sm_") ? 3 : 0));
        if (!number) throw InputError("--cuda-arch {}: write an architecture as in sm_90.", excerpt(name));
        numbers.push_back(*number);
    }
    return numbers;
}

void add_cuda_reports(const BenchmarkResult& result, Json& json, std::string& text) {
    for (const auto& [name, report] : result.cuda_kernels) {
        const kernel::TeamPlan& plan = report.plan;
        const char* precision = report.is_single_precision ? "float" : "double";
        json["cuda_kernels"].push_back({{"subprocess", name},
                                        {"architecture", fmt::format("sm_{}", report.architecture)},
                                        {"precision", precision},
                                        {"machine_code_bytes", report.machine_code_bytes},
                                        {"registers", report.registers},
                                        {"spilled_bytes", report.spilled_bytes},
                                        {"stack_bytes", report.stack_bytes},
                                        {"points_per_block", plan.shape.points},
                                        {"threads_per_block", plan.threads()},
                                        {"shared_bytes", plan.is_shared ? plan.workspace_bytes() : 0}});
        text += fmt::format(
            "sm_{} {}, {}: {} registers, {} bytes spilled; shape {},{},{} with {} steps and {} kB of {} memory; "
            "estimated {:.0f} cycles a point\n",
            report.architecture, name, precision, report.registers, report.spilled_bytes, plan.shape.points,
            plan.shape.crews, plan.shape.look_ahead, plan.steps, plan.workspace_bytes() >> 10,
            plan.is_shared ? "shared" : "global", plan.cycles);
    }
}

}  // namespace

int run_me(const Options& options, Ranks& ranks) {
    CardContext context(options, ranks);
    const Model model = model_of(context.card, context.console);
    const std::optional<MatrixElements> result =
        matrix_elements(model, subprocesses_of(context.card, model), context.widths(), context.precision,
                        options.momenta, context.machine.dispatcher());
    if (!result) return 0;
    std::string text;
    for (const double value : result->values) text += fmt::format("{:.16e}\n", value);
    if (result->redone > 0)
        context.console.note(fmt::format("{} point(s) were redone in double precision.", result->redone));
    context.print({{"me2", result->values}, {"redone", result->redone}}, text);
    return 0;
}

int run_export(const Options& options, Ranks& ranks) {
    if (!ranks.is_leader()) return 0;
    Console console(false);
    const Card card = cards_of(options, console).at(0);
    const Model model = model_of(card, console);
    const std::vector<AmplitudeClass> classes = group_by_amplitude(subprocesses_of(card, model), model);
    const bool is_of_backend = options.machine.backend == "cuda" || options.machine.backend == "opencl";
    const std::string language =
        !options.language.empty() ? options.language : (is_of_backend ? options.machine.backend : "c");
    const ExportRequest request{options.output.value_or(options.name), options.name, language,
                                card.widths.value_or(Widths::stable)};
    const auto [files, build_command] = export_amplitudes(model, classes, request);
    print_result(options,
                 {{"files", std::vector<std::string>(files.begin(), files.end())},
                  {"amplitudes", classes.size()},
                  {"build", build_command}},
                 fmt::format("Exported: {} amplitude(s) in {}. To test them there: {} && ./check\n", classes.size(),
                             request.folder.string(), build_command));
    return 0;
}

int run_bench(const Options& options, Ranks& ranks) {
    CardContext context(options, ranks);
    const Model model = model_of(context.card, context.console);
    const std::vector<AmplitudeClass> classes = group_by_amplitude(subprocesses_of(context.card, model), model);
    const BenchmarkSettings settings{context.widths(), context.precision, options.seconds, context.card.seed,
                                     architectures_of(options.cuda_architectures)};
    const std::optional<BenchmarkResult> result = run_benchmark(model, classes, settings, context.machine);
    if (!result) return 0;
    Json json{{"me_per_second", result->me_per_second},
              {"operations_per_me", result->operations_per_me},
              {"amplitudes", classes.size()},
              {"setup_seconds", result->setup_seconds},
              {"mean_me2", result->mean_me2}};
    std::string text =
        fmt::format("{:.4g} matrix elements a second ({:.0f} operations each, {} a vector; set-up {:.2f} s)\n",
                    result->me_per_second, result->operations_per_me, context.machine.device().vector_width(),
                    result->setup_seconds);
    add_cuda_reports(*result, json, text);
    context.add_statistics(json);
    context.print(json, text);
    return 0;
}

int run_check(const Options& options, Ranks& ranks) {
    CardContext context(options, ranks);
    const Model model = model_of(context.card, context.console);
    if (context.precision != Precision::full)
        throw InputError("the invariances are checked in double precision only. Use 'hemera compare' for others.");
    if (!ranks.is_leader()) return 0;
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
    if (!passed)
        context.console.note(
            "An invariance is broken. Required or excluded particles can do that by splitting a gauge-invariant set of "
            "diagrams.");
    context.print({{"passed", passed}, {"tolerance", Invariance::tolerance}, {"subprocesses", rows}}, text);
    return passed ? 0 : 1;
}

}  // namespace hemera::cli
