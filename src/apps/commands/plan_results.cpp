#include "apps/commands/plan_results.hpp"

namespace hemera::commands {

void refuse_flags_of_process(const Options& options) {
    if (options.bench.is_amplitude_only || !options.bench.cuda_architectures.empty())
        throw InputError("--amplitude-only and --cuda-arch are for processes. Leave them out with this card.");
}

void add_stages(const StageTimes& stages, const StageUnits& units, Json& json, std::string& text) {
    double total = 0;
    for (const auto& [name, seconds] : stages) total += seconds;
    for (const auto& [name, seconds] : stages) {
        json["stages"][name] = {{fmt::format("seconds_per_{}", units.each), seconds}, {"share", seconds / total}};
        text += fmt::format("  {:16}{:12.1f} {} {:5.1f}%\n", name, seconds / units.seconds, units.time,
                            100 * seconds / total);
    }
}

ComparisonContext::ComparisonContext(const Options& options, Reporter& reporter)
    : tested(options, alone, reporter),
      reference({.backend = options.reference_backend, .threads = options.machine.threads, .is_checked = false}),
      reference_precision(parse_precision(options.reference_precision)) {}

Outcome ComparisonContext::outcome(const Json& result, std::string_view text) {
    Json json{{"reference", {{"backend", reference.backend()}, {"precision", name_of(reference_precision)}}}};
    json.update(result);
    return tested.outcome(json, fmt::format("{} in {} against {} in {}: {}", tested.machine.device().description(),
                                            name_of(tested.precision), reference.device().description(),
                                            name_of(reference_precision), text));
}

Json histogram_json(const DecadeHistogram& histogram) {
    return {{"greatest", std::min(histogram.greatest, std::numeric_limits<double>::max())},
            {"by_decade", histogram.by_decade}};
}

std::string histogram_lines(std::span<const DecadeHistogram> histograms) {
    std::string text;
    for (std::size_t i = 0; i < histograms.front().by_decade.size(); ++i) {
        if (std::ranges::all_of(histograms, [&](const auto& each) { return each.by_decade[i] == 0; })) continue;
        const int upper = DecadeHistogram::lowest_decade + static_cast<int>(i);
        std::string range = i == 0 ? fmt::format("below 1e{}", upper) : fmt::format("1e{} to 1e{}", upper - 1, upper);
        if (upper > DecadeHistogram::highest_decade) range = fmt::format("1e{} or more", upper - 1);
        text += fmt::format("  {:19}", range);
        for (const DecadeHistogram& each : histograms) text += fmt::format(" {:10}", each.by_decade[i]);
        text += '\n';
    }
    text += fmt::format("  {:19}", "greatest");
    for (const DecadeHistogram& each : histograms) text += fmt::format(" {:10.1e}", each.greatest);
    return text + '\n';
}

}  // namespace hemera::commands
