// The two merging scales of CKKW-L as cuts: ktdurham and ptlund. Both are defined as in MadGraph 3.5.7's cuts.f, and
// correspond to Pythia's Merging:doKTMerging and Merging:doPTLundMerging.
#pragma once

#include "physics/phasespace/cuts.hpp"

namespace hemera {

/// The legs that the merging cuts apply to: those in pdgs_for_merging_cut, without the decay products that are spared
/// other cuts. There are none unless a jet or a b quark is among them, so that a pair of top quarks is not cut.
LegSet merging_legs(const Cuts& cuts);

/// The kT distances in GeV of the merging legs from each other, and from hadron beams.
Reals durham_distances(const Cuts& cuts, const Momenta& momenta);
/// Pythia's evolution pT in GeV for each way in which a shower could have emitted one of the merging legs.
Reals lund_distances(const Cuts& cuts, const Momenta& momenta);

/// The lower limits that the merging cuts put on a leg's pT and energy, in GeV, and on 2 p_a.p_b, in GeV^2.
double least_pt_from_merging(const Cuts& cuts, LegIndex leg);
double least_energy_from_merging(const Cuts& cuts, LegIndex leg);
double least_product_from_merging(const Cuts& cuts, LegIndex a, LegIndex b);

}  // namespace hemera
