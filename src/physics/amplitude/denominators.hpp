// Computes the momenta of internal lines, and their propagators' denominators p^2 - m^2 + i m Gamma with a fixed width.
#pragma once

#include <compare>
#include <cstddef>
#include <map>
#include <vector>

#include "jit/ir/complex.hpp"
#include "jit/ir/subroutine.hpp"
#include "physics/kinematics/momentum.hpp"
#include "physics/process/skeleton.hpp"

namespace hemera {

/// Says how propagators behave near their poles.
struct WidthRules {
    Widths choice = Widths::stable;
    /// A particle after a single '$' has no propagator within this many widths of its mass (MadGraph's bwcutoff).
    double veto = 0;
};

/// All that a propagator's denominator depends on. Currents that agree in these share one. The unit is GeV.
struct Denominator {
    /// The line's momentum is the sum of these legs' momenta.
    LegSet legs;
    double mass;
    double width;
    /// The propagator vanishes where sqrt(p^2) is closer to `mass` than this.
    double veto;
    /// See Particle::widening.
    double widening = 1;

    static Denominator of(const Skeleton& skeleton, CurrentIndex current, const WidthRules& rules);
    auto operator<=>(const Denominator&) const = default;
};

using InverseDenominators = std::map<Denominator, Complex>;

/// Lists the distinct denominators of all diagrams, in ascending order.
std::vector<Denominator> denominators_of(const Skeleton& skeleton, const WidthRules& rules);

/// Traces the momenta of sets of legs, each once, and the denominators that belong to them. An object serves one trace.
class LineKinematics {
  public:
    /// The momenta are physical, with positive energies, and the first `incoming` of them are incoming.
    LineKinematics(Momenta momenta, std::size_t incoming);

    /// The leg's physical momentum.
    const Momentum& external(LegIndex leg) const { return momenta_[leg]; }
    /// The sum of the legs' momenta. All count as outgoing, so those of incoming legs are subtracted.
    const Momentum& momentum_of(LegSet legs);
    /// Gives 1 / (p^2 - m^2 + i m Gamma), or 0 inside the window of a veto.
    Complex inverse_of(const Denominator& denominator);

  private:
    struct Pole {
        Real mass_squared;
        Real mass_times_width;
        Real veto;
    };
    static Complex invert(const Momentum& momentum, const Pole& pole);

    Momenta momenta_;
    std::size_t incoming_;
    std::map<LegSet, Momentum> sums_;
    Subroutine<Momentum(const Momentum&, const Momentum&)> add_;
    Subroutine<Complex(const Momentum&, const Pole&)> invert_;
};

}  // namespace hemera
