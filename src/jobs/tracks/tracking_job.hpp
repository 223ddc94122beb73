// Reconstructs the events of files or tables on all the hardware of a job, and hands them to its outputs in order.
#pragma once

#include <map>

#include "jobs/tracks/tracked_event.hpp"
#include "runtime/dispatch/journalled_run.hpp"

namespace hemera {

struct TrackingRequest {
    /// Files, folders or tables in memory. Only the leader's are read.
    std::vector<TableSource> events{};
    std::vector<TrackingOutput*> outputs{};
    bool is_single_precision = false;
    TrackingLimits limits{};
    /// Without this, no journal is kept.
    std::optional<JournalChoice> journal{};
    /// What messages call the caller's options.
    struct {
        const char* event_memory = "--event-memory";
        const char* counts = "--counts";
    } names{};
};

struct FailedEvent {
    std::uint64_t number = 0;
    EventStatus status = EventStatus::ok;
    std::string fault{};

    static auto fields(auto& self) { return std::tie(self.number, self.status, self.fault); }
};

struct TrackingTotals {
    static constexpr std::size_t most_failures_listed = 1000;

    std::uint64_t events = 0;
    std::map<EventStatus, std::uint64_t> events_by_status{};
    TrackingCounts counts{};
    /// The first events whose status is not `ok`.
    std::vector<FailedEvent> failures{};
    /// The time from the first event to the last, without the set-up.
    double seconds = 0;
};

/// Every rank must call this, and only the leader gets a result. It is an InputError if no event has the status `ok`.
std::optional<TrackingTotals> reconstruct_tracks(const TrackerCard& card, const TrackingRequest& request,
                                                 Dispatcher& dispatcher, Reporter& reporter);

}  // namespace hemera
