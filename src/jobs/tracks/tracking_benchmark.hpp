// Times the tracking on events that are already in memory.
#pragma once

#include "core/support/reporter.hpp"
#include "jobs/tracks/tracked_event.hpp"
#include "runtime/dispatch/plan_timing.hpp"

namespace hemera {

struct TrackingBenchmarkRequest {
    /// Without sources, the card's simulation makes the events.
    std::vector<TableSource> events{};
    bool is_single_precision = false;
    double seconds = 2;
    TrackingLimits limits{};
};

struct TrackingSpeed {
    /// The rate of all threads, devices and ranks together.
    double events_per_second = 0;
    /// The number of different events, and the sums of their counts.
    std::size_t events = 0;
    TrackingCounts counts{};
    /// The seconds that an event takes in each stage, on one core or one queue of a GPU.
    StageTimes stages{};
};

/// Every MPI rank must call this. Only rank 0 gets a result.
std::optional<TrackingSpeed> time_tracking(const TrackerCard& card, const TrackingBenchmarkRequest& request,
                                           Dispatcher& dispatcher, Reporter& reporter);

}  // namespace hemera
