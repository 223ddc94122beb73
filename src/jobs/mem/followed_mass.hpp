// The key `follow` of a hypothesis, which sets the mass of a resonance to the invariant mass of its objects in each
// event, as MELA does with the Higgs boson's. The weight is the one that a card with this value of the mass would give.
#pragma once

#include "jobs/mem/topology.hpp"

namespace hemera {

/// How the amplitudes of a setup depend on a mass parameter.
class FollowedMass {
  public:
    /// `key` names the parameter. It is an InputError if the weights depend on that in any other way than through the
    /// pole of one s-channel resonance, and through couplings that are a common factor of all diagrams.
    FollowedMass(const Entry& key, const Setup& setup);

    /// The PDG code of the resonance in the amplitude at this index of Setup::classes, if that has it.
    std::optional<int> resonance(std::size_t amplitude) const { return amplitudes_[amplitude].resonance; }
    /// The factor on |M|^2 by which its couplings differ at the event's mass from those at the card's. The momenta are
    /// those of all legs.
    Real coupling_factor(std::size_t amplitude, const Momenta& momenta) const;

    /// The dependence of one amplitude on the mass.
    struct Dependence {
        std::optional<int> resonance{};
        /// The resonance's legs, numbered as in a subprocess.
        LegSet legs{};
        /// The couplings in a diagram that depend on the mass, which they call Mass(1).
        std::vector<Expression> couplings{};
    };

  private:
    const Model& model_;
    double usual_mass_;
    std::vector<Dependence> amplitudes_;
};

}  // namespace hemera
