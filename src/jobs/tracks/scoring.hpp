// Scores each event of a run against the truth that lies beside its file, and adds the scores up.
#pragma once

#include "core/support/reporter.hpp"
#include "jobs/tracks/tracked_event.hpp"
#include "physics/tracker_design/scores.hpp"

namespace hemera {

/// Gives an event's tracks, whose hits are rows of its table of hits.
std::vector<tracker::FoundTrack> found_tracks(const TrackedEvent& event);

/// An event whose truth cannot be read is left out with a warning. It is an InputError if none can be read.
class TrackScoring : public TrackingOutput {
  public:
    /// The card and the reporter must outlive it.
    TrackScoring(const TrackerCard& card, Reporter& reporter);

    std::string identity() const override { return "scored by truth"; }
    void ask(tracker::TrackingOptions& options) const override { options.keeps_hits = true; }
    Bytes extract(const TrackedEvent& event) const override;
    void take(std::string_view extracted) override;
    void finish() override;

    const tracker::WantedParticles& wanted() const { return wanted_; }
    const tracker::Scores& scores() const { return scores_; }
    std::uint64_t scored_events() const { return scored_events_; }

  private:
    tracker::Scores score(const TrackedEvent& event) const;

    const TrackerCard& card_;
    Reporter& reporter_;
    tracker::WantedParticles wanted_;
    tracker::Scores scores_;
    std::uint64_t scored_events_ = 0;
    std::uint64_t faults_ = 0;
    std::string first_fault_;
};

}  // namespace hemera
