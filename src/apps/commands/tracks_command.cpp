// The command `tracks`, which reconstructs tracks and vertices in a pixel detector.

#include <fmt/ranges.h>

#include "apps/commands/track_scores.hpp"
#include "apps/report/stored_results.hpp"
#include "jobs/tracks/result_files.hpp"
#include "jobs/tracks/tracking_job.hpp"

namespace hemera::commands {

namespace {

std::vector<std::unique_ptr<TrackingOutput>> result_files_of(const Options& options) {
    using enum ResultTable;
    const Options::Tracks& asked = options.tracks;
    const std::optional<std::string> main_table = options.output.value_or("tracks.csv");
    std::vector<std::unique_ptr<TrackingOutput>> files;
    for (const auto& [table, path] :
         {std::pair(tracks, main_table), std::pair(hits, asked.hits), std::pair(vertices, asked.vertices),
          std::pair(doublets, asked.doublets), std::pair(counts, asked.counts)}) {
        if (path) files.push_back(make_result_file(table, *path));
    }
    return files;
}

TrackingRequest tracking_request_of(const Options& options, Precision precision) {
    TrackingRequest request{
        .is_single_precision = precision != Precision::full,
        .limits = {.event_bytes = options.tracks.event_megabytes << 20, .batch_size = options.tracks.batch_size},
        .journal = JournalChoice{options.journal, options.restart}};
    for (const std::string& path : options.tracks.events) request.events.push_back({path});
    return request;
}

Json json_of(const TrackingTotals& totals) {
    Json json{{"events", totals.events}};
    for (const char* name : TrackingCounts::names) json[name] = totals.counts[name];
    for (const auto& [status, count] : totals.events_by_status) json["statuses"][std::string(name_of(status))] = count;
    json["failed_events"] = Json::array();
    for (const auto& [number, status, fault] : totals.failures)
        json["failed_events"].push_back({{"event", number}, {"status", name_of(status)}, {"reason", fault}});
    json["tracking_seconds"] = totals.seconds;
    return json;
}

std::string text_of(const TrackingTotals& totals, const std::string& output) {
    std::vector<std::string> statuses;
    statuses.reserve(totals.events_by_status.size());
    for (const auto& [status, count] : totals.events_by_status)
        statuses.push_back(fmt::format("{} {}", count, name_of(status)));
    const TrackingCounts& counts = totals.counts;
    return fmt::format(
        "Events: {}  ({}; {:.3g} s)\nFound: {} hits, {} doublets, {} candidates, {} vertices\nTracks: {} in {}\n",
        totals.events, fmt::join(statuses, ", "), totals.seconds, counts["hits"], counts["doublets"],
        counts["candidates"], counts["vertices"], counts["tracks"], output);
}

}  // namespace

Outcome run_tracks(const Options& options, Ranks& ranks, Reporter& reporter) {
    Context context(options, ranks, reporter);
    const TrackerCard card = read_tracker_card(options.card_or_process, options.overrides);
    TrackingRequest request = tracking_request_of(options, context.precision);
    const std::vector<std::unique_ptr<TrackingOutput>> files = result_files_of(options);
    // The scoring comes first, so that no file is completed if it fails.
    TrackScoring scoring(card, reporter);
    if (options.tracks.is_scored) request.outputs.push_back(&scoring);
    EventSketcher sketcher(card.tracker);
    request.outputs.push_back(&sketcher);
    for (const auto& file : files) request.outputs.push_back(file.get());

    const std::optional<TrackingTotals> totals =
        reconstruct_tracks(card, request, context.machine.dispatcher(), reporter);
    if (!totals) return {};
    const std::string output = files.front()->path().value_or("").string();
    Json json = json_of(*totals);
    json.update({{"length_unit", card.unit_name}, {"output", output}});
    std::string text = text_of(*totals, output);
    if (options.tracks.is_scored) {
        json["truth"] = scores_json(scoring);
        text += scores_text(scoring, card.unit_name);
    }
    json["report"] = report_part("tracks", card.entries.as_card(), {});
    if (const std::optional<EventSketch>& sketch = sketcher.sketch()) json["report"]["event"] = sketch_json(*sketch);
    context.add_statistics(json, reporter);
    return context.outcome(json, text);
}

}  // namespace hemera::commands
