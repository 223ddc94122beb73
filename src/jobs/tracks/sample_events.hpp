// Gives the events on which the tracking is timed or compared: those of files, or else the card's simulation.
#pragma once

#include "core/support/reporter.hpp"
#include "input/tracking/event_series.hpp"
#include "physics/tracker_design/simulation.hpp"

namespace hemera {

struct SampleEvent {
    /// The event's place in the input, from 0, and its name for messages.
    std::uint64_t number = 0;
    std::string name{};
    TrackingInput input{};
};

class SampleEvents {
  public:
    /// The card and the reporter must outlive this object. Only the first `most_events` are looked at.
    SampleEvents(const TrackerCard& card, const std::vector<TableSource>& sources, std::size_t most_events,
                 std::size_t most_bytes, Reporter& reporter);

    tracker::InputLevel level() const { return series_ ? series_->level() : tracker::InputLevel::hits; }
    /// The card's files, and those of the events.
    const std::vector<std::filesystem::path>& files() const { return files_; }
    /// An event that cannot be read is skipped with a warning. It is an InputError if no event can be read.
    std::optional<SampleEvent> next();
    /// Counts an event as skipped, and warns of the first few.
    void skip(std::uint64_t number, std::string_view fault);
    std::size_t skipped() const { return skipped_; }
    /// Throws an InputError if all events so far were skipped.
    void require_some() const;
    double fraction_done() const;

  private:
    SampleEvent simulated(std::uint64_t number) const;

    const TrackerCard& card_;
    std::size_t most_events_;
    std::size_t most_bytes_;
    Reporter& reporter_;
    std::vector<std::filesystem::path> files_;
    /// Exactly one of these two makes the events.
    std::optional<EventSeries> series_;
    std::optional<tracker::Simulation> simulation_;
    std::uint64_t made_ = 0;
    std::size_t skipped_ = 0;
    std::string first_fault_;
};

}  // namespace hemera
