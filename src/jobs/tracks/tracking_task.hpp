// Does the work on a batch of events that any thread of any rank can do: it loads them, has a device run the chain, and
// lets each output extract what it needs.
#pragma once

#include "jobs/tracks/tracking_job.hpp"

namespace hemera {

/// A work item is the number of its first event, a digest of its events, and the events.
struct TrackingItem {
    std::uint64_t first_event = 0;
    std::uint32_t digest = 0;
    std::vector<FoundEvent> events{};

    static auto fields(auto& self) { return std::tie(self.first_event, self.digest, self.events); }
};

/// An item's result is its digest and then, for each event, this summary and the bytes that each output has extracted.
struct EventSummary {
    FailedEvent outcome{};
    TrackingCounts counts{};

    static auto fields(auto& self) { return std::tie(self.outcome, self.counts); }
};

/// The arguments must outlive the task.
std::unique_ptr<Task> make_tracking_task(const TrackerCard& card, const TrackingChain& chain,
                                         const std::vector<TrackingOutput*>& outputs);

}  // namespace hemera
