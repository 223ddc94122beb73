#include "jobs/tracks/tracked_event.hpp"

namespace hemera {

TrackingCounts counts_of(const TrackingChain& chain, const Sweep& sweep, std::uint64_t outside_hits) {
    const EventTable table = chain.table(sweep, "counts");
    TrackingCounts counts;
    for (auto value = counts.values.begin(); const std::string_view name : TrackingCounts::names) {
        *value++ = name == "outside_hits"
                       ? outside_hits
                       : static_cast<std::uint64_t>(table[name == "bad_words" ? "bad_inputs" : name][0]);
    }
    return counts;
}

}  // namespace hemera
