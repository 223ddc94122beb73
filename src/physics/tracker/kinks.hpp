// Judges whether scattering explains the kinks of three hits, at the momentum that they have as a track from the beam.
//
// The other cuts on links are the same for all momenta and angles. In a crowded detector this one removes most of the
// false links that they let through.
#pragma once

#include "physics/tracker/hits.hpp"

namespace hemera::tracker {

/// Gives the chi^2, with two degrees of freedom, of the kinks across the field and along it. The variances are rough,
/// and are meant to err on the large side.
Real kink_chi2(const Tracker& tracker, const Hit& first, const Hit& middle, const Hit& last);

}  // namespace hemera::tracker
