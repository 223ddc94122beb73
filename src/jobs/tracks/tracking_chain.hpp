// Holds the traced chain from an event's input to its vertices, compiled for the devices of one rank.
#pragma once

#include <span>

#include "input/tracking/event_series.hpp"
#include "runtime/dispatch/dispatcher.hpp"

namespace hemera {

struct TrackingLimits {
    /// An event is refused if its lists would take more bytes than this at once.
    std::size_t event_bytes = std::size_t{1} << 31;
    /// The number of events that share their launches. By default a core takes one at a time, and a GPU many.
    std::optional<std::size_t> batch_size{};
};

/// One of an event's tables, as physics/tracker/tracking_plan.hpp lists them.
struct EventTable {
    const std::vector<std::string>& names;
    const ListValues& columns;

    std::size_t size() const { return columns.front().size(); }
    std::span<const double> operator[](std::string_view name) const;
};

/// The hits of each row of a table of tracks.
class TrackHits {
  public:
    explicit TrackHits(const EventTable& tracks);

    /// Appends the names of a track's hits, from the inside, and returns their number. Without `hit_ids`, a hit is
    /// named by its row.
    std::size_t append_names(std::size_t track, std::span<const std::uint64_t> hit_ids,
                             std::vector<std::uint64_t>& names) const;

    /// Column i has the row of each track's hit i, or -1.
    std::vector<const double*> columns;
};

class TrackingChain {
  public:
    TrackingChain(const tracker::Tracker& tracker, const tracker::TrackingOptions& options,
                  const TrackingLimits& limits, const Dispatcher& dispatcher);
    TrackingChain(const TrackingChain&) = delete;
    TrackingChain& operator=(const TrackingChain&) = delete;

    const tracker::TrackingOptions& options() const { return options_; }
    const std::vector<tracker::OutputTable>& outputs() const { return outputs_; }
    const Recipe& recipe() const { return recipe_; }

    /// Makes the sweep of one event from the arrays of its TrackingInput.
    Sweep sweep_of(ListValues arrays) const;
    /// Gives a table of a sweep that has run and was not refused.
    EventTable table(const Sweep& sweep, std::string_view name) const;
    /// The error for an event whose sweep was refused. It names the stage.
    TableTooLarge refusal(const Sweep& sweep, std::string_view event) const;

  private:
    tracker::TrackingOptions options_;
    std::vector<tracker::OutputTable> outputs_;
    Recipe recipe_{.columns = 0, .given = 0, .programs = {}};
};

}  // namespace hemera
