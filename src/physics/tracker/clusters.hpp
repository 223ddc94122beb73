// Joins the pixels that touch by a side or a corner, and sums up each cluster.
#pragma once

#include "physics/tracker/pixels.hpp"

namespace hemera::tracker {

/// A cluster's first and last row or column, and the charges in them.
struct ClusterExtent {
    Real first;
    Real last;
    Real first_charge;
    Real last_charge;
};

struct Cluster {
    Real event;
    Real module;
    Real charge;
    ClusterExtent rows;
    ClusterExtent columns;
};

struct Clusters {
    /// The pixels in the order of their keys, and the cluster of each, counting those with too little charge.
    Arrays<Pixel> pixels;
    Array cluster_of_pixel;
    /// The clusters that have enough charge, in the order of their first pixels.
    lists::Subset kept;
    /// Reads a row of `kept`.
    std::function<Cluster(Real row)> read;
};

Clusters find_clusters(ListTracer& plan, const Tracker& tracker, const Arrays<Pixel>& pixels);

}  // namespace hemera::tracker
