// Keeps enough of a run's first good event for a report to draw it.
#pragma once

#include "jobs/tracks/tracked_event.hpp"

namespace hemera {

struct EventSketch {
    static constexpr std::size_t most_tracks = 200;
    static constexpr std::size_t most_other_hits = 3000;

    std::uint64_t number = 0;
    /// The event's numbers of tracks and of hits, with those that are left out.
    std::uint64_t all_tracks = 0;
    std::uint64_t all_hits = 0;
    /// The tracks of the greatest pT. Each has the members of a HostHelix, and the arc length at which it ends.
    std::vector<std::array<double, 6>> tracks{};
    /// The hits of those tracks, and an even sample of the others. Both are empty unless the run keeps its hits.
    std::vector<tracker::Vector3> track_hits{};
    std::vector<tracker::Vector3> other_hits{};

    static auto fields(auto& self) {
        return std::tie(self.number, self.all_tracks, self.all_hits, self.tracks, self.track_hits, self.other_hits);
    }
};

class EventSketcher : public TrackingOutput {
  public:
    /// The tracker must outlive it.
    explicit EventSketcher(const tracker::Tracker& tracker) : tracker_(tracker) {}

    std::string identity() const override { return "sketch of an event"; }
    Bytes extract(const TrackedEvent& event) const override;
    void take(std::string_view extracted) override;
    void finish() override;

    /// It is absent if the first few events all failed.
    const std::optional<EventSketch>& sketch() const { return sketch_; }

  private:
    const tracker::Tracker& tracker_;
    std::optional<EventSketch> sketch_;
};

}  // namespace hemera
