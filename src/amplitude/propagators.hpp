#pragma once

#include <map>

#include "kernel/subroutine.hpp"
#include "process/skeleton.hpp"

namespace hemera {

/// All that a propagator's denominator depends on.
struct Propagator {
    LegSet legs;
    double mass;
    double width;

    static Propagator of(const Skeleton& skeleton, std::size_t current, Widths widths);
    auto operator<=>(const Propagator&) const = default;
};

using InverseDenominators = std::map<Propagator, Reals>;

/// Each once, in ascending order.
std::vector<Propagator> propagators_of(const Skeleton& skeleton, Widths widths);

/// The momenta of sets of legs, all taken as outgoing, and their denominators. An object serves one trace.
class Kinematics {
  public:
    Kinematics(Momenta momenta, std::size_t incoming);

    /// With its physical sign.
    const Momentum& external(std::size_t leg) const { return momenta_[leg]; }
    const Momentum& momentum_of(LegSet legs);
    /// The real and imaginary part of 1 / (p^2 - m^2 + i m Gamma).
    Reals inverse_denominator(const Propagator& propagator);

  private:
    Momenta momenta_;
    std::size_t incoming_;
    std::map<LegSet, Momentum> sums_;
    Subroutine sum_;
    Subroutine inverse_;
};

}  // namespace hemera
