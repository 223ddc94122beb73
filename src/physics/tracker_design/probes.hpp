// Sends a fixed sample of helices through a tracker, and estimates how far real particles would stray from them.
#pragma once

#include <vector>

#include "physics/tracker_design/derived_cuts.hpp"
#include "physics/tracker_design/navigator.hpp"

namespace hemera::tracker {

/// Collisions are looked for within this many standard deviations of the beam spot.
constexpr double beam_lengths_searched = 4;

/// Where a helix crosses a layer, with the errors of a hit there.
struct ProbeHit {
    std::size_t layer = 0;
    double s = 0;
    Vector3 position{};
    /// The errors across the track: in the transverse plane, and in the plane of s and z.
    double error_transverse = 0;
    double error_longitudinal = 0;
    /// The variance of the scattering angle in either plane.
    double scattering = 0;
};

struct Probe {
    HostHelix helix;
    /// There is one hit in each layer that the helix crosses.
    std::vector<ProbeHit> hits;
    /// The variance of the scattering angle in the beam pipe, and that for a unit of s in the evenly spread material.
    double pipe_scattering = 0;
    double scattering_per_arc = 0;
};

/// Returns the helices that cross at least `min_hits` layers. Most have the least pT, and the others fill all smaller
/// curvatures.
std::vector<Probe> send_probes(const Tracker& tracker, const TrackSearch& search);

/// The errors of a hit's distance from the path that other hits define, in the two planes of a ProbeHit.
struct Stray {
    double transverse;
    double longitudinal;
};

/// Gives the errors of the middle hit's distance from the helix of known curvature through the other two.
Stray stray_of_middle(const Probe& probe, std::size_t first, std::size_t middle, std::size_t last);
/// Gives the errors at the beam of the helix of known curvature through two hits.
Stray stray_at_beam(const Tracker& tracker, const Probe& probe, std::size_t first, std::size_t second);

}  // namespace hemera::tracker
