#include "apps/commands/pulse_commands.hpp"

#include <fmt/ranges.h>

#include "apps/commands/context.hpp"
#include "jobs/pulses/card_estimate.hpp"
#include "jobs/pulses/pulse_benchmark.hpp"
#include "jobs/pulses/pulse_comparison.hpp"
#include "jobs/pulses/pulses.hpp"

namespace hemera::commands {

namespace {

using pulses::PulseCard;
using pulses::PulseComparison;

Outcome estimate_pulses(const Options& options, Reporter& reporter) {
    pulses::EstimateRequest request{events_of(options), std::nullopt, options.output.value_or("estimated.toml")};
    if (!options.pulses.empty.empty()) request.empty_triggers = TableSource{options.pulses.empty};
    if (!request.isolated_pulses && !request.empty_triggers)
        throw InputError(
            "there is nothing to estimate from. Name a file of isolated pulses after the card, or give --empty.");
    const PulseCard card(options.card_or_process, options.overrides, reporter, PulseCard::Use::estimate);
    const pulses::EstimateResult result = estimate_card(card, request, reporter);
    return outcome_of({{"pulses", result.pulses},
                       {"empty", result.empty},
                       {"skipped", result.skipped},
                       {"channels", result.channels},
                       {"output", request.output.string()}},
                      fmt::format("Card: {}, from {} pulses and {} empty triggers  ({} waveforms skipped)\n{}",
                                  request.output.string(), result.pulses, result.empty, result.skipped,
                                  result.channels > 0 ? fmt::format("Channels: {} in {}\n", result.channels,
                                                                    result.channel_table.string())
                                                      : ""));
}

std::string pulse_differences_text(const PulseComparison& result) {
    if (!result.first) return "All results are identical.\n";
    const auto& [entry, stage, quantity, reference, tested] = *result.first;
    std::string text = fmt::format(
        "{} waveforms differ, {} of them in their status.\nThe first is entry {}, in the stage '{}': {} is {} against "
        "{}.\n"
        "Difference of the amplitude in time:\n",
        result.differing, result.status_flips, entry, stage, quantity, tested, reference);
    for (std::size_t i = 0; i < result.by_decade.size(); ++i) {
        const int upper = PulseComparison::lowest_decade + static_cast<int>(i);
        std::string range = i == 0 ? fmt::format("below 1e{}", upper) : fmt::format("1e{} to 1e{}", upper - 1, upper);
        if (upper > PulseComparison::highest_decade) range = fmt::format("1e{} or more", upper - 1);
        if (result.by_decade[i] > 0) text += fmt::format("  {:19} {:10}\n", range, result.by_decade[i]);
    }
    return text + fmt::format("  {:19} {:10.1e}\n", "greatest", result.greatest);
}

}  // namespace

Outcome run_pulses(const Options& options, Ranks& ranks, Reporter& reporter) {
    if (options.pulses.estimates) return ranks.is_leader() ? estimate_pulses(options, reporter) : Outcome();
    Context context(options, ranks, reporter);
    const std::optional<TableSource> waveforms = events_of(options);
    if (!waveforms) throw InputError("there are no waveforms to fit. Name their file after the card.");
    const PulseCard card(options.card_or_process, options.overrides, reporter);
    const pulses::PulseRequest request{*waveforms,
                                       options.output.value_or("amplitudes.csv"),
                                       options.pulses.arrays,
                                       context.precision == Precision::single,
                                       options.bench.batch_size.value_or(pulses::usual_block_size),
                                       {options.journal, options.restart}};
    const std::optional<pulses::PulseResult> result =
        fit_waveforms(card, request, context.machine.dispatcher(), reporter);
    if (!result) return {};
    std::size_t entries = 0;
    Json statuses = Json::object();
    std::vector<std::string> counts;
    for (const auto& [status, count] : result->entries_by_status) {
        entries += count;
        statuses[std::string(name_of(status))] = count;
        counts.push_back(fmt::format("{} {}", count, name_of(status)));
    }
    Json json{{"entries", entries},
              {"statuses", statuses},
              {"output", request.output.string()},
              {"fitting_seconds", result->seconds}};
    context.add_statistics(json, reporter);
    return context.outcome(
        json,
        fmt::format("Amplitudes: {} entries in {}  ({}; {:.3g} s)\n", entries, request.output.string(),
                    counts.empty() ? "the input has none" : fmt::to_string(fmt::join(counts, ", ")), result->seconds));
}

Outcome bench_pulses(const Options& options, Ranks& ranks, Reporter& reporter) {
    Context context(options, ranks, reporter);
    if (options.bench.is_amplitude_only || !options.bench.cuda_architectures.empty())
        throw InputError("--amplitude-only and --cuda-arch are for processes. Leave them out with a card for pulses.");
    const PulseCard card(options.card_or_process, options.overrides, reporter);
    const pulses::PulseBenchmarkRequest request{events_of(options), context.precision == Precision::single,
                                                options.bench.seconds,
                                                options.bench.batch_size.value_or(pulses::usual_block_size)};
    const std::optional<pulses::PulseSpeed> speed = time_fits(card, request, context.machine.dispatcher(), reporter);
    if (!speed) return {};
    Json json{{"waveforms_per_second", speed->waveforms_per_second},
              {"waveforms", speed->waveforms},
              {"checksum", speed->checksum}};
    std::string text = fmt::format("Pulse fits: {:.4g} waveforms a second  ({} different ones; checksum {:.6e})\n",
                                   speed->waveforms_per_second, speed->waveforms, speed->checksum);
    double total = 0;
    for (const auto& [name, seconds] : speed->stages) total += seconds;
    for (const auto& [name, seconds] : speed->stages) {
        json["stages"][name] = {{"seconds_per_waveform", seconds}, {"share", seconds / total}};
        text += fmt::format("  {:16}{:12.1f} ns {:5.1f}%\n", name, 1e9 * seconds, 100 * seconds / total);
    }
    context.add_statistics(json, reporter);
    return context.outcome(json, text);
}

Outcome compare_pulses(const Options& options, Reporter& reporter) {
    Ranks alone;
    Context context(options, alone, reporter);
    const PulseCard card(options.card_or_process, options.overrides, reporter);
    Machine reference({.backend = options.reference_backend, .threads = options.machine.threads, .is_checked = false});
    const Precision reference_precision = parse_precision(options.reference_precision);
    const std::optional<TableSource> waveforms = events_of(options);
    const PulseComparison result =
        compare_fits(card, {reference.dispatcher(), reference_precision == Precision::single},
                     {context.machine.dispatcher(), context.precision == Precision::single},
                     {waveforms, options.compared_points, options.output}, reporter);
    Json json{{"reference", {{"backend", reference.backend()}, {"precision", name_of(reference_precision)}}},
              {"entries", result.entries},
              {"differing", result.differing},
              {"status_flips", result.status_flips},
              {"first_difference", nullptr},
              {"amplitude", {{"greatest", result.greatest}, {"by_decade", result.by_decade}}}};
    if (const auto& first = result.first) {
        json["first_difference"] = {{"entry", first->entry},
                                    {"stage", first->stage},
                                    {"quantity", first->quantity},
                                    {"reference", first->reference},
                                    {"tested", first->tested}};
    }
    return context.outcome(
        json, fmt::format("{} in {} against {} in {}: {} waveforms{}\n{}", context.machine.device().description(),
                          name_of(context.precision), reference.device().description(), name_of(reference_precision),
                          result.entries, result.entries == options.compared_points ? " (--points sets how many)" : "",
                          pulse_differences_text(result)));
}

}  // namespace hemera::commands
