#include "jobs/tracks/event_sketch.hpp"

#include "jobs/tracks/scoring.hpp"
#include "physics/tracker_design/navigator.hpp"

namespace hemera {

namespace {

constexpr std::uint64_t most_events_sketched = 2;

tracker::HostHelix helix_of(const tracker::FoundTrack& track, double gev_per_radius) {
    const auto& [phi, d0, q_over_pt, cot_theta, z0] = track.values;
    return {.phi = phi, .d0 = d0, .curvature = -q_over_pt * gev_per_radius, .cot_theta = cot_theta, .z0 = z0};
}

std::vector<tracker::Vector3> hit_positions(const TrackedEvent& event) {
    if (!event.chain->options().keeps_hits) return {};
    const EventTable hits = event.table("hits");
    const std::array columns{hits["x"], hits["y"], hits["z"]};
    std::vector<tracker::Vector3> positions(hits.size());
    for (std::size_t row = 0; row < hits.size(); ++row)
        positions[row] = {columns[0][row], columns[1][row], columns[2][row]};
    return positions;
}

void add_hits(EventSketch& sketch, const std::vector<tracker::Vector3>& positions,
              const std::vector<tracker::FoundTrack>& tracks) {
    if (positions.empty()) return;
    std::vector<bool> is_on_track(positions.size());
    for (const tracker::FoundTrack& track : tracks) {
        for (const std::size_t hit : track.hits) is_on_track[hit] = true;
    }
    const std::size_t stride = positions.size() / EventSketch::most_other_hits + 1;
    for (std::size_t hit = 0; hit < positions.size(); ++hit) {
        if (is_on_track[hit] || hit % stride == 0)
            (is_on_track[hit] ? sketch.track_hits : sketch.other_hits).push_back(positions[hit]);
    }
}

}  // namespace

Bytes EventSketcher::extract(const TrackedEvent& event) const {
    if (!event.is_ok() || event.number >= most_events_sketched) return {};
    EventSketch sketch{.number = event.number, .all_tracks = event.counts["tracks"], .all_hits = event.counts["hits"]};
    std::vector<tracker::FoundTrack> tracks = found_tracks(event);
    const auto helix = [&](const tracker::FoundTrack& track) { return helix_of(track, tracker_.gev_per_radius); };
    std::ranges::stable_sort(tracks, {}, [&](const auto& track) { return std::abs(helix(track).curvature); });
    tracks.resize(std::min(tracks.size(), EventSketch::most_tracks));
    const std::vector<tracker::Vector3> positions = hit_positions(event);
    for (const tracker::FoundTrack& track : tracks) {
        const tracker::HostHelix path = helix(track);
        const double end = positions.empty() ? 0 : path.arc_to(positions[track.hits.back()]);
        sketch.tracks.push_back({path.phi, path.d0, path.curvature, path.cot_theta, path.z0, end});
    }
    add_hits(sketch, positions, tracks);
    return pack(sketch);
}

void EventSketcher::take(std::string_view extracted) {
    if (!sketch_ && !extracted.empty()) sketch_ = unpack<EventSketch>(extracted);
}

// A track ends at its last hit or, if the hits are not at hand, at the last module in its way.
void EventSketcher::finish() {
    if (!sketch_ || !sketch_->track_hits.empty()) return;
    const tracker::Navigator navigator(tracker_);
    for (auto& [phi, d0, curvature, cot_theta, z0, end] : sketch_->tracks) {
        const std::vector<tracker::Crossing> crossings =
            navigator.crossings({.phi = phi, .d0 = d0, .curvature = curvature, .cot_theta = cot_theta, .z0 = z0});
        if (!crossings.empty()) end = crossings.back().s;
    }
}

}  // namespace hemera
