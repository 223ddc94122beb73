// Finds the pairs of hits in two layers that a prompt track could join.
#pragma once

#include "physics/tracker/hits.hpp"

namespace hemera::tracker {

/// A hit, as the track finding sees it.
struct SpacePoint {
    /// The hit's row in the list of hits.
    Real hit;
    Real layer;
    Position position;
    Real r;
    /// The azimuth is a whole number of 1/65536 of a turn, counted from -pi.
    Real azimuth;
    /// The cluster's size along v. It is NaN if no cut applies to it.
    Real size;
};

struct Doublets {
    /// The hits in the order of their events, layers, azimuths and names.
    Arrays<SpacePoint> points;
    /// The two points of each doublet. `inner` is in ascending order.
    Array inner;
    Array outer;
    /// Reads the place of a doublet's layers in Tracker::pairs.
    std::function<Real(Real doublet)> layer_pair;
};

Doublets find_doublets(ListTracer& plan, const Tracker& tracker, const Arrays<Hit>& hits);

}  // namespace hemera::tracker
