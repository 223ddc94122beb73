// Derives the layer pairs and the cuts of track finding from a tracker's geometry, by sending helices through it.
//
// Each window holds what the helices do, widened by several standard deviations of scattering and of the hits' errors.
// It is rounded outwards to three digits, so that it does not depend on the last bits of the maths library.
#pragma once

#include "physics/tracker/tracker.hpp"

namespace hemera::tracker {

/// The particles to be found.
struct TrackSearch {
    double min_pt = 1;
    /// The standard deviation of the collisions along z.
    double beam_length = 0;
    /// How far from the beam a particle may pass. It covers the beam's width and short-lived decays.
    double max_d0 = 0;
    std::size_t min_hits = 4;
};

/// Fills the tracker's pairs, its layers' max_angle and max_d0, and its cuts on doublets, links, tracks and vertices.
/// It needs the sensors, modules, layers, field, beam spot and material. It throws an InputError, without a place, if
/// no such particle crosses `min_hits` layers.
void derive_cuts(Tracker& tracker, const TrackSearch& search);

}  // namespace hemera::tracker
