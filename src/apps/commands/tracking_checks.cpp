#include "apps/commands/tracking_checks.hpp"

#include <fmt/ranges.h>

#include "apps/commands/plan_results.hpp"
#include "jobs/tracks/tracking_benchmark.hpp"
#include "jobs/tracks/tracking_comparison.hpp"

namespace hemera::commands {

namespace {

std::vector<TableSource> tracked_sources(const Options& options) {
    std::vector<TableSource> sources;
    sources.reserve(options.tracks.events.size());
    for (const std::string& path : options.tracks.events) sources.push_back({path});
    return sources;
}

Json first_difference_json(const std::optional<TrackingComparison::Difference>& first) {
    if (!first) return nullptr;
    const auto cell = [](std::optional<double> value) { return value ? Json(*value) : Json(); };
    return {{"event", first->event},        {"source", first->source},
            {"stage", first->stage},        {"row", first->row},
            {"column", first->column},      {"reference", cell(first->reference)},
            {"tested", cell(first->tested)}};
}

std::string tracking_differences_text(const TrackingComparison& result) {
    if (!result.first) return fmt::format("All stages are identical, with {} tracks.\n", result.matched);
    const auto cell = [](std::optional<double> value) { return value ? fmt::to_string(*value) : "absent"; };
    const TrackingComparison::Difference& first = *result.first;
    return fmt::format(
        "{} events differ, {} of them in their number of vertices.\n"
        "The first is event {} ({}), in the stage '{}': in row {}, {} is {} against {}.\n"
        "Tracks: {} with the same hits, {} lost, {} gained\n{:21} {:>10}\n{}",
        result.differing, result.vertex_flips, first.event, first.source, first.stage, first.row, first.column,
        cell(first.tested), cell(first.reference), result.matched, result.lost, result.gained, "Difference over error",
        fmt::join(tracker::parameter_names, " "), histogram_lines(result.parameters));
}

}  // namespace

Outcome bench_tracks(const Options& options, Ranks& ranks, Reporter& reporter) {
    constexpr std::size_t most_events_in_batch = 1024;
    Context context(options, ranks, reporter);
    refuse_flags_of_process(options);
    if (options.bench.batch_size > most_events_in_batch)
        throw InputError("--batch-size counts events here. Give at most {}.", most_events_in_batch);
    const TrackerCard card = read_tracker_card(options.card_or_process, options.overrides);
    const TrackingBenchmarkRequest request{.events = tracked_sources(options),
                                           .is_single_precision = context.precision != Precision::full,
                                           .seconds = options.bench.seconds,
                                           .limits = {.batch_size = options.bench.batch_size}};
    const std::optional<TrackingSpeed> speed = time_tracking(card, request, context.machine.dispatcher(), reporter);
    if (!speed) return {};
    Json json{{"events_per_second", speed->events_per_second}, {"events", speed->events}};
    for (const char* name : TrackingCounts::names) json[name] = speed->counts[name];
    std::string text =
        fmt::format("Tracking: {:.4g} events a second  ({} different ones, with {} hits, {} doublets and {} tracks)\n",
                    speed->events_per_second, speed->events, speed->counts["hits"], speed->counts["doublets"],
                    speed->counts["tracks"]);
    add_stages(speed->stages, {.each = "event", .time = "us", .seconds = 1e-6}, json, text);
    context.add_statistics(json, reporter);
    return context.outcome(json, text);
}

Outcome compare_tracks(const Options& options, Reporter& reporter) {
    ComparisonContext sides(options, reporter);
    const TrackerCard card = read_tracker_card(options.card_or_process, options.overrides);
    const TrackingComparison result =
        compare_tracking(card, {sides.reference.dispatcher(), sides.reference_precision != Precision::full},
                         {sides.tested.machine.dispatcher(), sides.tested.precision != Precision::full},
                         {tracked_sources(options), options.compared_points, options.output}, reporter);
    Json json{{"events", result.events},
              {"skipped", result.skipped},
              {"differing", result.differing},
              {"first_difference", first_difference_json(result.first)},
              {"tracks", {{"matched", result.matched}, {"lost", result.lost}, {"gained", result.gained}}},
              {"vertex_flips", result.vertex_flips}};
    for (auto histogram = result.parameters.begin(); const std::string_view name : tracker::parameter_names)
        json["parameters"][std::string(name)] = histogram_json(*histogram++);
    const std::string skipped = result.skipped > 0 ? fmt::format(" ({} more left out)", result.skipped) : "";
    return sides.outcome(json,
                         fmt::format("{} events{}\n{}", result.events, skipped, tracking_differences_text(result)));
}

}  // namespace hemera::commands
