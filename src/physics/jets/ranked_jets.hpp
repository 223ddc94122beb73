// Decides which leg is the softest jet, which the second softest, and so on. The flow then needs no sum over orderings,
// and sees of a jet's flavour only its role.
#pragma once

#include <vector>

#include "jit/ir/complex.hpp"
#include "numerics/flow/flow_tracer.hpp"
#include "physics/jets/jet_topology.hpp"

namespace hemera {

/// A jet with its place in the order of pT. The leg that it stands for differs from point to point.
struct RankedJet {
    /// For each leg of JetTopology::jets in turn, this is 1 if the jet is that leg, and else 0.
    Reals is_leg;
    Real mass_squared;
    /// Here and in `log_pt`, the logarithm is that of sqrt(pT^2 + JetTopology::soft_pt^2).
    Real log_least_pt;
    Real greatest_rapidity;
    /// These two are 1 or 0.
    Real is_fermion;
    Real is_photon;
    /// This is 1 for a fermion that most likely continues the first incoming one, -1 for the second, and else 0.
    Real beam;

    // The transverse momentum is sampled later. Its direction is exp(i phi).
    Real pt{};
    Real log_pt{};
    Complex direction{};
};

/// The entries of a sweep's table that tell the roles of a subprocess's jets.
std::vector<double> role_entries(const Cuts& cuts, const JetTopology& topology);

/// Draws the order, softest jet first, and multiplies `density` by its probability. The roles start at table[0].
std::vector<RankedJet> rank_jets(FlowTracer& flow, const SweepTable& table, const Cuts& cuts,
                                 const JetTopology& topology, Real& density);

}  // namespace hemera
