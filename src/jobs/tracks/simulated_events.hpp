// Writes simulated events of a tracker to a folder, as TrackML's files of hits, truth and particles.
#pragma once

#include "core/support/reporter.hpp"
#include "input/tracking/tracker_card.hpp"

namespace hemera {

struct SimulationRequest {
    /// The folder must be new or empty. The files appear only when all are complete.
    std::filesystem::path folder;
    std::size_t events = 1;
    std::uint64_t seed = 1;
    /// With 0, all cores are used.
    std::size_t threads = 0;
};

struct SimulationTotals {
    std::uint64_t particles = 0;
    std::uint64_t hits = 0;
};

SimulationTotals simulate_events(const TrackerCard& card, const SimulationRequest& request, Reporter& reporter);

}  // namespace hemera
