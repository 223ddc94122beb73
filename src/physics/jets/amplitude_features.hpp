// Gives the logarithms from which a linear fit estimates log |M|^2 of a process with jets, to 20 or 50%.
//
// The leading one sums the antennae 1 / (s12 s23 ...) over all colour orderings, which holds the soft and collinear
// poles (Parke and Taylor, Phys. Rev. Lett. 56 (1986) 2459). The others are invariants of pairs, sums over like
// propagators, and the sums of powers that stand in the numerators of the simplest helicity amplitudes.
#pragma once

#include <vector>

#include "physics/jets/jet_topology.hpp"

namespace hemera {

/// Traces the features for the momenta of all legs. None changes under an exchange of identical jets.
Reals amplitude_features(const Cuts& cuts, const JetTopology& topology, const std::vector<Denominator>& denominators,
                         const Momenta& momenta);

}  // namespace hemera
