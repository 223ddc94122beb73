#include "cli/commands.hpp"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "cli/console.hpp"
#include "evaluate/benchmark.hpp"
#include "evaluate/invariance.hpp"
#include "evaluate/matrix_elements.hpp"
#include "generate/generate.hpp"
#include "generate/setup.hpp"
#include "support/error.hpp"

namespace hemera::cli {

namespace {

using Json = nlohmann::ordered_json;

std::unique_ptr<Device> device_for(const Options& options) {
    if (options.backend != "cpu" && options.backend != "all") {
        throw InputError("this version has no {} back end. Use --backend cpu.", options.backend);
    }
    if (options.precision != "double")
        throw InputError("this version has no {} precision. Use --precision double.", options.precision);
    return make_cpu_device(options.vector_width);
}

/// What every command works with.
struct Context {
    explicit Context(const Options& given)
        : options(given),
          card(load_card(options.card_or_process, options.overrides)),
          dispatcher(options.threads > 0 ? options.threads : available_cores()),
          device(device_for(options)) {
        console.note(fmt::format("Back end: {}, {} thread(s)", device->description(), dispatcher.threads()));
    }

    Widths widths() const { return card.widths.value_or(Widths::stable); }

    void print(Json result, const std::string& text) {
        console.clear();
        result.update(
            {{"backend", "cpu"}, {"threads", dispatcher.threads()}, {"vector_width", device->vector_width()}});
        fmt::print("{}", options.json ? result.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n" : text);
    }

    const Options& options;
    Console console;
    Card card;
    Dispatcher dispatcher;
    std::unique_ptr<Device> device;
};

/// The program's data lie in ../share/hemera.
std::filesystem::path shipped_pdf_folder() {
    return std::filesystem::canonical("/proc/self/exe").parent_path().parent_path() / "share/hemera/pdf";
}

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

}  // namespace

int run_me(const Options& options) {
    Context context(options);
    const Model model(context.card.model, context.console);
    const std::vector<double> values = matrix_elements(model, subprocesses_of(context.card, model), context.widths(),
                                                       options.momenta, *context.device, context.dispatcher);
    std::string text;
    for (const double value : values) text += fmt::format("{:.16e}\n", value);
    context.print({{"me2", values}}, text);
    return 0;
}

int run_generate(const Options& options) {
    Context context(options);
    GenerateFiles files{.grid = options.grid, .save_grid = options.save_grid, .pdf_folders = {shipped_pdf_folder()}};
    if (options.output) files.events = *options.output;
    const GenerateResult result = generate(context.card, files, *context.device, context.dispatcher, context.console);

    const Integral& integral = result.integral;
    const Estimate total = integral.total();
    const double chi_square = integral.chi_square / std::max(1.0, static_cast<double>(integral.iterations) - 1);
    Json json = estimate_json(total, result.is_decay);
    json.update({{"events", result.events},
                 {"seed", context.card.seed},
                 {"chi2_per_dof", chi_square},
                 {"iterations", integral.iterations},
                 {"evaluations", static_cast<std::uint64_t>(integral.evaluations)},
                 {"non_finite", integral.non_finite}});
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
    if (integral.non_finite > 0)
        context.console.note(
            fmt::format("Warning: {} points had no finite weight and count as zero.", integral.non_finite));
    if (chi_square > 6)
        context.console.note(
            "Warning: the iterations disagree, so the error may be too small. Ask for a finer --accuracy.");
    context.print(json, text);
    return 0;
}

int run_bench(const Options& options) {
    Context context(options);
    const Model model(context.card.model, context.console);
    const std::vector<AmplitudeClass> classes = group_by_amplitude(subprocesses_of(context.card, model), model);
    const BenchmarkResult result = run_benchmark(model, classes, context.widths(), options.seconds, context.card.seed,
                                                 *context.device, context.dispatcher);
    context.print(
        {{"me_per_second", result.me_per_second},
         {"operations_per_me", result.operations_per_me},
         {"amplitudes", classes.size()},
         {"setup_seconds", result.setup_seconds},
         {"mean_me2", result.mean_me2}},
        fmt::format("{:.4g} matrix elements a second ({:.0f} operations each, {} a vector; set-up {:.2f} s)\n",
                    result.me_per_second, result.operations_per_me, context.device->vector_width(),
                    result.setup_seconds));
    return 0;
}

int run_check(const Options& options) {
    Context context(options);
    const Model model(context.card.model, context.console);
    Json rows = Json::array();
    std::string text = fmt::format("{:>9} {:>9}\n", "Lorentz", "gauge");
    bool passed = true;
    for (const AmplitudeClass& members : group_by_amplitude(subprocesses_of(context.card, model), model)) {
        const Invariance result =
            check_invariance(model, members[0], options.points, context.card.seed, *context.device);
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
