#pragma once

#include <map>
#include <string>

#include "kernel/formula.hpp"
#include "kernel/four_vector.hpp"
#include "phasespace/final_state.hpp"

namespace hemera {

Real transverse_momentum(const Momentum& p);
Real rapidity(const Momentum& p);
/// From 0 to pi.
Real azimuthal_distance(const Momentum& a, const Momentum& b);
/// From rapidities, as in MadGraph.
Real delta_r(const Momentum& a, const Momentum& b);
Real invariant_mass(const Momentum& p);
Momentum sum_of(const Momenta& momenta, LegSet legs);
/// The hardest first.
Momenta by_falling_pt(const Momenta& momenta, LegSet legs);

/// A formula from a card, and where it stands there.
struct UserFormula {
    std::string text;
    std::string place;
};

/// What formulas may say about an event in the laboratory frame. An object serves one trace.
class Observables {
  public:
    Observables(const Model& model, const FinalState& state, const Momenta& momenta);

    Real number(const UserFormula& formula) const;
    Mask condition(const UserFormula& formula) const;

  private:
    Real value_of(const kernel::Formula& formula) const;
    Real named(const std::string& name) const;
    Momentum object(const kernel::Formula& formula) const;

    const Model& model_;
    const FinalState& state_;
    const Momenta& momenta_;
    /// By the names that formulas use, less their number.
    std::map<std::string, Momenta> objects_;
};

}  // namespace hemera
