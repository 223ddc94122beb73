// Reconstructs the same events on two devices or in two precisions, and finds where the results differ.
#pragma once

#include "core/math/decade_histogram.hpp"
#include "core/support/reporter.hpp"
#include "jobs/tracks/tracking_chain.hpp"
#include "physics/tracker_design/scores.hpp"

namespace hemera {

/// One side of a comparison. Its chain runs on the first device of the dispatcher.
struct TrackingSide {
    Dispatcher& dispatcher;
    bool is_single_precision;
};

struct TrackingComparison {
    struct Difference {
        std::uint64_t event = 0;
        std::string source{};
        /// The first of the chain's tables that differs, and its first cell that does, row by row.
        std::string stage{};
        std::size_t row = 0;
        std::string column{};
        /// A side has no value if its table ends before the row.
        std::optional<double> reference{};
        std::optional<double> tested{};
    };

    /// The numbers of events that were compared, that had any difference, and that could not be reconstructed.
    std::size_t events = 0;
    std::size_t differing = 0;
    std::size_t skipped = 0;
    std::optional<Difference> first{};
    /// Tracks match if they have the same hits. Only the reference has a lost track, and only the other a gained one.
    std::size_t matched = 0;
    std::size_t lost = 0;
    std::size_t gained = 0;
    /// The differences of the matched tracks in units of the reference's errors, for tracker::parameter_names.
    std::array<DecadeHistogram, tracker::parameter_names.size()> parameters{};
    /// The number of events in which the sides have different numbers of vertices.
    std::size_t vertex_flips = 0;
};

struct TrackingComparisonRequest {
    /// Without sources, the card's simulation makes the events.
    std::vector<TableSource> events;
    /// By default all events of the sources are compared, or ten simulated ones.
    std::optional<std::size_t> most_events;
    /// This table gets a row for each track, with its parameters on both sides.
    std::optional<std::filesystem::path> table;
};

TrackingComparison compare_tracking(const TrackerCard& card, const TrackingSide& reference, const TrackingSide& tested,
                                    const TrackingComparisonRequest& request, Reporter& reporter);

}  // namespace hemera
