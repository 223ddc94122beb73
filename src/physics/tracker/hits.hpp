// Estimates where a particle has crossed a module, from the charges at the two ends of its cluster. This is CMS's
// generic algorithm for pixel hits.
#pragma once

#include "physics/tracker/clusters.hpp"
#include "physics/tracker/space.hpp"

namespace hemera::tracker {

/// A hit along one axis of its module.
struct LocalHit {
    Real position;
    Real variance;
    /// The cluster's length in eighths of a pixel. It is negative at the module's edge, and 0 if it is unknown.
    Real size;
};

struct Hit {
    Real event;
    Real module;
    Real charge;
    LocalHit u;
    LocalHit v;
    Position position;
};

Arrays<Hit> hits_of_clusters(ListTracer& plan, const Tracker& tracker, const Clusters& clusters);
/// Takes an input of InputLevel::hits.
Arrays<Hit> given_hits(ListTracer& plan, const Tracker& tracker, const lists::Input& input);

}  // namespace hemera::tracker
