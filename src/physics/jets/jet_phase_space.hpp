// Phase space for hadron collisions with several jets, in the variables that cuts are made on. For n objects,
//
//     dx1 dx2 / (x1 x2) dPhi_n = 2 (2 pi)^4 / s_hat  delta^2(sum pT)  prod d^2 pT dy / (2 (2 pi)^3).
//
// Chili uses these variables too (Bothmann et al., arXiv:2302.10449). Here their density is a learned flow, and where
// that has alternatives, it is the sum over all of them.
#pragma once

#include <vector>

#include "numerics/flow/flow_tracer.hpp"
#include "physics/jets/jet_topology.hpp"

namespace hemera {

/// Subprocesses with the same topology and cuts share its kernels. They differ in the table that their sweeps bring.
class JetPhaseSpace {
  public:
    struct Point {
        /// The momenta of all legs in the partons' rest frame.
        Momenta partonic;
        /// These two are as in CollisionSampler::Collision.
        Real exp_rapidity;
        Real orientation;
        /// The inverse density in dPhi_n dx1 dx2 / (x1 x2).
        Real volume;
        /// A point that is not valid lies outside phase space, and must get no weight.
        Mask valid;
    };

    /// The cuts must outlive this object.
    JetPhaseSpace(const Cuts& cuts, JetTopology topology, Energy energy);

    /// The first entries of the table, for a subprocess with these cuts. If it is `mirrored`, both orientations of the
    /// beams are sampled.
    std::vector<double> entries_for(const Cuts& cuts, bool mirrored) const;
    /// No trace takes more random numbers than this.
    std::size_t most_random_numbers() const { return 10 * cuts_.state().legs.size(); }

    Point trace(FlowTracer& flow, const SweepTable& table) const;

  private:
    const Cuts& cuts_;
    JetTopology topology_;
    double energy_;
};

}  // namespace hemera
