// Samples the rapidities of jets and cores in the laboratory, once their transverse momenta are known.
#pragma once

#include <optional>
#include <vector>

#include "physics/jets/ranked_jets.hpp"

namespace hemera {

/// Each rapidity lies within its cut, around a centre that follows the earlier ones. An object may instead be collinear
/// to an earlier jet. Another jet then keeps the least distance that the cuts allow. An object serves one trace.
class Rapidities {
  public:
    struct Limits {
        /// The energy of the collision, in GeV.
        double energy;
        /// The least distance Delta R of any two jets.
        double distance;
        /// Whether JetTopology::soft_pt is positive, so that RankedJet::log_pt is not just log(pT).
        bool has_soft_jets;
    };

    struct Object {
        Complex transverse;
        Real transverse_mass;
        /// This is null for a core.
        const RankedJet* jet;
    };

    /// `total` is the sum of all objects' transverse masses.
    Rapidities(FlowTracer& flow, Limits limits, Real total) : flow_(flow), limits_(limits), log_total_(log(total)) {}

    /// Draws the rapidity y of one more object, and returns exp(y).
    Real add(const Object& object);

    /// The density in the product of dy.
    Real density() const { return density_; }
    /// The sums of E + pz and of E - pz. Over the energy of the collision, they are the partons' momentum fractions.
    Real forward() const { return forward_; }
    Real backward() const { return backward_; }

  private:
    struct Placed {
        Real rapidity;
        const RankedJet* jet;
    };

    Reals features(Real log_transverse_mass, const RankedJet* jet) const;

    FlowTracer& flow_;
    Limits limits_;
    Real log_total_;
    std::vector<Placed> placed_;
    Real forward_;
    Real backward_;
    Real density_ = 1;
};

}  // namespace hemera
