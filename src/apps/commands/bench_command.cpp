// The command `bench`, which times the matrix element and the whole chain of kernels of one process.

#include "apps/bench/benchmark.hpp"
#include "apps/commands/context.hpp"
#include "apps/commands/pulse_commands.hpp"
#include "apps/commands/tracking_checks.hpp"
#include "core/support/error.hpp"
#include "core/support/text.hpp"

namespace hemera::commands {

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

void add_cuda_reports(const AmplitudeSpeed& result, Json& json, std::string& text) {
    for (const auto& [name, report] : result.cuda_kernels) {
        const jit::BlockPlan& plan = report.plan;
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
            "{:.0f}% of lanes in use; bank conflicts add {:.0f}%; estimated {:.0f} cycles a point\n",
            report.architecture, name, precision, report.registers, report.spilled_bytes, plan.shape.points,
            plan.shape.warps, plan.shape.look_ahead, plan.steps, plan.workspace_bytes() >> 10,
            plan.is_shared ? "shared" : "global", 100 * plan.lanes_in_use, 100 * (plan.bank_conflicts - 1),
            plan.cycles);
    }
}

void add_chain(const ChainSpeed& chain, Json& json, std::string& text) {
    double total = 0;
    for (const ChainSpeed::Stage& stage : chain.stages) total += stage.seconds;
    json["chain"] = {{"points_per_second", chain.points_per_second},
                     {"operations_per_point", chain.operations_per_point},
                     {"checksum", chain.checksum}};
    text += fmt::format("Whole chain: {:.4g} points a second  ({:.0f} operations each; checksum {:.6e})\n",
                        chain.points_per_second, chain.operations_per_point, chain.checksum);
    for (const auto& [name, seconds] : chain.stages) {
        json["chain"]["stages"][name] = {{"seconds_per_point", seconds}, {"share", seconds / total}};
        std::string label = name == "pdfs" ? "PDFs" : name;
        std::ranges::replace(label, '_', ' ');
        text += fmt::format("  {:16}{:12.1f} ns {:5.1f}%\n", label, 1e9 * seconds, 100 * seconds / total);
    }
}

}  // namespace

Outcome run_bench(const Options& options, Ranks& ranks, Reporter& reporter) {
    if (options.bench.is_suite) return run_suite(options, ranks, reporter);
    if (options.card_or_process.empty()) throw InputError("there is nothing to time. Name a process, or give --suite.");
    if (pulses::is_pulse_card(options.card_or_process)) return bench_pulses(options, ranks, reporter);
    if (is_tracker_card(options.card_or_process)) return bench_tracks(options, ranks, reporter);
    refuse_input_of_process(options);
    CardContext context(options, ranks, reporter);
    const BenchmarkSettings settings{context.precision,
                                     options.bench.seconds,
                                     options.bench.batch_size,
                                     !options.bench.is_amplitude_only,
                                     architectures_of(options.bench.cuda_architectures),
                                     pdf_folders()};
    const std::optional<BenchmarkResult> result = run_benchmark(context.card, settings, context.machine, reporter);
    if (!result) return {};
    const AmplitudeSpeed& amplitude = result->amplitude;
    const double fraction = amplitude.me_per_second * amplitude.operations_per_me / result->peak_operations_per_second;
    Json json{{"me_per_second", amplitude.me_per_second},
              {"operations_per_me", amplitude.operations_per_me},
              {"peak_operations_per_second", result->peak_operations_per_second},
              {"fraction_of_peak", fraction},
              {"checksum", amplitude.checksum},
              {"amplitudes", amplitude.amplitudes},
              {"setup_seconds", amplitude.setup_seconds},
              {"chain", nullptr}};
    std::string text = fmt::format(
        "Matrix element: {:.4g} a second  ({:.0f} operations each; checksum {:.6e})\n"
        "  {:.0f}% of the peak of {:.3g} multiply-adds a second; {} a vector; set-up {:.2f} s\n",
        amplitude.me_per_second, amplitude.operations_per_me, amplitude.checksum, 100 * fraction,
        result->peak_operations_per_second, context.machine.device().vector_width(), amplitude.setup_seconds);
    add_cuda_reports(amplitude, json, text);
    if (result->chain) add_chain(*result->chain, json, text);
    context.add_statistics(json, reporter);
    return context.outcome(json, text);
}

}  // namespace hemera::commands
