#include "cli/commands.hpp"

#include <algorithm>

#include "cli/context.hpp"
#include "evaluate/benchmark.hpp"
#include "evaluate/invariance.hpp"
#include "evaluate/matrix_elements.hpp"
#include "generate/generate.hpp"
#include "generate/setup.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace hemera::cli {

namespace {

Json estimate_json(const Estimate& estimate, bool is_decay) {
    if (is_decay) return {{"width_gev", estimate.value}, {"error_gev", estimate.error()}};
    return {{"sigma_pb", estimate.value}, {"error_pb", estimate.error()}};
}

std::string parts_table(GenerateResult result) {
    constexpr std::size_t most_rows = 10;
    if (result.parts.size() < 2) return "";
    std::ranges::stable_sort(result.parts, {}, [](const GenerateResult::Part& part) { return -part.estimate.value; });
    std::string text;
    for (const GenerateResult::Part& part : std::span(result.parts).first(std::min(most_rows, result.parts.size()))) {
        text +=
            fmt::format("  {:12.6g} +- {:<9.2g} {}", part.estimate.value, part.estimate.error(), part.subprocesses[0]);
        text += part.subprocesses.size() > 1 ? fmt::format(" and {} alike\n", part.subprocesses.size() - 1) : "\n";
    }
    return result.parts.size() > most_rows
               ? text + fmt::format("  and {} smaller ones\n", result.parts.size() - most_rows)
               : text;
}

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

int run_generate(const Options& options, Ranks& ranks) {
    CardContext context(options, ranks);
    GenerateFiles files{.grid = options.grid,
                        .save_grid = options.save_grid,
                        .pdf_folders = pdf_folders(),
                        .journal = {options.journal, options.restart}};
    if (options.output) files.events = *options.output;
    const std::optional<GenerateResult> outcome =
        generate(context.card, files, context.precision, context.machine, context.console);
    if (!outcome) return 0;

    const GenerateResult& result = *outcome;
    const Integral& integral = result.integral;
    const Estimate total = integral.total();
    const double chi_square = integral.chi_square / std::max(1.0, static_cast<double>(integral.iterations) - 1);
    Json json = estimate_json(total, result.is_decay);
    json.update({{"events", result.events},
                 {"seed", context.card.seed},
                 {"chi2_per_dof", chi_square},
                 {"iterations", integral.iterations},
                 {"evaluations", static_cast<std::uint64_t>(integral.evaluations)},
                 {"non_finite", integral.mishaps.non_finite},
                 {"redone", integral.mishaps.redone}});
    std::string text = fmt::format("{}: {:.6g} +- {:.2g} {}", result.is_decay ? "Width" : "Cross section", total.value,
                                   total.error(), result.is_decay ? "GeV" : "pb");
    if (integral.iterations > 1)
        text += fmt::format("  (chi2/dof {:.2f} over {} iterations)", chi_square, integral.iterations);
    text += "\n" + parts_table(result);
    for (const GenerateResult::Part& part : result.parts) {
        json["subprocesses"].emplace_back(estimate_json(part.estimate, result.is_decay))["names"] = part.subprocesses;
    }
    if (result.events > 0) {
        const UnweightedPoints::Summary& summary = result.unweighting;
        json.update({{"output", files.events.string()},
                     {"efficiency", summary.efficiency},
                     {"overweight_events", summary.overweight_points},
                     {"overweight_fraction", summary.excess}});
        text += fmt::format("Events: {} in {}  (efficiency {:.2g}%; {} overweight, carrying an excess of {:.2f}%)\n",
                            result.events, files.events.string(), 100 * summary.efficiency, summary.overweight_points,
                            100 * summary.excess);
    }
    if (context.precision != Precision::full)
        text += fmt::format("Redone in double precision: {} of {:.0f} points\n", integral.mishaps.redone,
                            integral.evaluations);
    if (integral.mishaps.non_finite > 0)
        context.console.note(
            fmt::format("Warning: {} points had no finite weight and count as zero.", integral.mishaps.non_finite));
    if (chi_square > 6)
        context.console.note(
            "Warning: the iterations disagree, so the error may be too small. Ask for a finer --accuracy.");
    context.add_statistics(json);
    context.print(json, text);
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
