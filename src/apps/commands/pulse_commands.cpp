#include "apps/commands/pulse_commands.hpp"

#include <fmt/ranges.h>

#include "apps/commands/plan_results.hpp"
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
    return fmt::format(
        "{} waveforms differ, {} of them in their status.\nThe first is entry {}, in the stage '{}': {} is {} against "
        "{}.\n"
        "Difference of the amplitude in time:\n{}",
        result.differing, result.status_flips, entry, stage, quantity, tested, reference,
        histogram_lines({&result.amplitude, 1}));
}

std::optional<TableSource> only_waveforms_of(const Options& options) {
    if (options.tracks.events.size() > 1)
        throw InputError("{}: a card for pulses takes one file of waveforms. Give only one.", options.tracks.events[1]);
    return events_of(options);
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
    refuse_flags_of_process(options);
    const PulseCard card(options.card_or_process, options.overrides, reporter);
    const pulses::PulseBenchmarkRequest request{only_waveforms_of(options), context.precision == Precision::single,
                                                options.bench.seconds,
                                                options.bench.batch_size.value_or(pulses::usual_block_size)};
    const std::optional<pulses::PulseSpeed> speed = time_fits(card, request, context.machine.dispatcher(), reporter);
    if (!speed) return {};
    Json json{{"waveforms_per_second", speed->waveforms_per_second},
              {"waveforms", speed->waveforms},
              {"checksum", speed->checksum}};
    std::string text = fmt::format("Pulse fits: {:.4g} waveforms a second  ({} different ones; checksum {:.6e})\n",
                                   speed->waveforms_per_second, speed->waveforms, speed->checksum);
    add_stages(speed->stages, {.each = "waveform", .time = "ns", .seconds = 1e-9}, json, text);
    context.add_statistics(json, reporter);
    return context.outcome(json, text);
}

Outcome compare_pulses(const Options& options, Reporter& reporter) {
    ComparisonContext sides(options, reporter);
    const PulseCard card(options.card_or_process, options.overrides, reporter);
    const std::size_t most = options.compared_points.value_or(usual_compared_points);
    const PulseComparison result =
        compare_fits(card, {sides.reference.dispatcher(), sides.reference_precision == Precision::single},
                     {sides.tested.machine.dispatcher(), sides.tested.precision == Precision::single},
                     {only_waveforms_of(options), most, options.output}, reporter);
    Json json{{"entries", result.entries},
              {"differing", result.differing},
              {"status_flips", result.status_flips},
              {"first_difference", nullptr},
              {"amplitude", histogram_json(result.amplitude)}};
    if (const auto& first = result.first) {
        json["first_difference"] = {{"entry", first->entry},
                                    {"stage", first->stage},
                                    {"quantity", first->quantity},
                                    {"reference", first->reference},
                                    {"tested", first->tested}};
    }
    return sides.outcome(
        json, fmt::format("{} waveforms{}\n{}", result.entries,
                          result.entries == most ? " (--points sets how many)" : "", pulse_differences_text(result)));
}

}  // namespace hemera::commands
