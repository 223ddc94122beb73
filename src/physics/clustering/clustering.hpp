// Clusters an event with the kT measure of MadEvent, whose rules are
// in Template/LO/SubProcesses/cluster.f. Each step merges the closest pair that a diagram allows.
#pragma once

#include "physics/clustering/guide.hpp"
#include "physics/clustering/history.hpp"

namespace hemera {

struct ClusterObjects {
    /// The momenta in the partons' rest frame.
    Momenta momenta;
    std::vector<TracedKind> kinds;
    /// Without hadron beams, energies take the place of transverse momenta.
    bool has_hadron_beams;
};

/// Allows every pair that some diagram with the guide's power of g_s has. `mergers` is the merger_table().
ClusterHistory cluster_freely(const ClusterObjects& objects, const Guide& guide, const jit::Table& mergers);

/// Allows only the pairs that the guide has.
ClusterHistory cluster_along(const ClusterObjects& objects, const Guide& guide);

}  // namespace hemera
