// Frixione's smooth isolation of photons (hep-ph/9801442), which the cut ptgmin switches on. Within each distance
// r < r0gamma of a photon, the jets may have a scalar pT of at most
//
//     epsgamma pT(photon) ((1 - cos r) / (1 - cos r0gamma))^xn.
//
// With isoem, no charged lepton or other photon may lie within r0gamma at all, unless xn is 0. That is what MadEvent
// 3.5.7 does, since it compares the nearest of them with the limit at r = 0. Distances use the pseudorapidity in the
// partonic frame.
#pragma once

#include "physics/phasespace/cuts.hpp"

namespace hemera {

Mask has_isolated_photons(const Cuts& cuts, const Momenta& momenta);

/// Whether a photon among these legs is kept from being collinear with another of them.
bool isolation_separates(const Cuts& cuts, LegSet legs);
/// The lower limit that the isolation puts on 2 p_a.p_b, in GeV^2.
double least_product_from_isolation(const Cuts& cuts, LegIndex a, LegIndex b);

}  // namespace hemera
