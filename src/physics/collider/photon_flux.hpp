// The joint flux of the photons from two protons that pass each other intact, as in gamma-UPC (Shao and d'Enterria,
// arXiv:2207.03012):
//
//     f(x1, x2) = integral d^2b1 d^2b2 N(x1, b1) N(x2, b2) (1 - exp(-|b1 - b2|^2 / 2 b0))^2.
//
// N is the density of photons at the distance b from a proton. The last factor is the probability of no hadronic
// interaction.
#pragma once

#include "jit/ir/traced.hpp"
#include "physics/collider/beam.hpp"

namespace hemera {

/// Tabulates each proton's own flux, and the mean probability that both survive.
class UltraperipheralFlux {
  public:
    /// With `edff` the field is that of a point charge outside the proton's radius. With `chff` it is that of the
    /// dipole form factor.
    UltraperipheralFlux(BeamSpectrum spectrum, double sqrt_s);

    /// x1 x2 f(x1, x2).
    Real operator()(std::array<Real, 2> fractions) const;

  private:
    /// The logarithm of x f(x) for one proton, in even steps of -ln(x).
    jit::Table log_fluxes_;
    /// A square table in coarser steps.
    jit::Table survival_;
};

}  // namespace hemera
