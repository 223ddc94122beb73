// Solves for an unseen on-shell momentum, such as a neutrino's or a tau's, from its dot products with known momenta.
// docs/theory/mem-jacobians.md has the derivations.
#pragma once

#include "jobs/mem/aimed_azimuth.hpp"
#include "physics/detector/tau_decay.hpp"

namespace hemera {

/// The linear constraint K.p = `value` on an unknown momentum p, where K is `known`.
struct DotProduct {
    /// The constraint that p has this energy, for which K = (1, 0, 0, 0).
    static DotProduct of_energy(Real energy) { return {.known = Momentum{1}, .known_squared = 1, .value = energy}; }

    Momentum known;
    /// The value of K^2. It is given apart because a particle's mass is more precise than the square of its momentum.
    Real known_squared;
    Real value;
};

struct UnseenMomentum {
    Momentum momentum;
    /// The Jacobian, by which the phase-space volume is multiplied.
    Real volume;
    /// Whether the constraints have a real solution.
    Mask exists;
};

/// Solves K.p = a, L.p = b and p^2 = mass^2. The solutions form a circle, on which a uniform number picks the azimuth.
/// The measure is d^3p / 2E = da db dphi / (2 sqrt(G)) with G = (K.L)^2 - K^2 L^2, so the volume is pi / sqrt(G) per
/// da db. An `appeal` aims the azimuth.
UnseenMomentum momentum_from_products(const DotProduct& first, const DotProduct& second, Real mass,
                                      Real azimuthal_uniform, const Appeal& appeal = {});

/// Makes the momentum P of a tau from its visible product v and one constraint L.P = b. The second product is P.v,
/// which is fixed in a hadronic decay and drawn in a leptonic one. The volume includes the density of the decay, and is
/// per db and per d^3v / 2E.
UnseenMomentum tau_from_product(const TauDecay& decay, const DotProduct& product, const RandomSource& uniform);

/// The kinematic limits on two taus P1 and P2, whose visible products v1 and v2 are known.
struct TauPair {
    /// The range of P1.v2 at any mass of the pair.
    KinematicRange cross_products() const;
    /// The range of P1.v2 if the pair has the squared mass `s`.
    KinematicRange cross_products_at(Real s) const;
    /// The range of s = (P1 + P2)^2.
    KinematicRange squared_masses() const;
    /// The value of P1.P2 if the pair has the squared mass `s`.
    Real mutual_product_at(Real s) const { return s / 2 - square(first.mass); }

    TauDecay first;
    TauDecay second;
};

}  // namespace hemera
