// The decay of a tau, of momentum P and mass m, into a visible product v and neutrinos.
// No collinear approximation is made, and a visible lepton is massless. The densities and bounds are derived in
// docs/theory/mem-jacobians.md.
#pragma once

#include "physics/detector/response.hpp"
#include "physics/kinematics/momentum.hpp"

namespace hemera {

constexpr int tau_code = 15;

struct TauMode {
    const char* name;
    /// The PDG code of the particle whose transfer function applies, for a negative tau.
    int product;
    double branching;
};

/// The branching fractions are from the Particle Data Group, Phys. Rev. D 110 (2024) 030001.
constexpr std::array<TauMode, 3> tau_modes{{{"e", 11, 0.1782}, {"mu", 13, 0.1739}, {"hadrons", tau_code, 0.6479}}};

/// The limits that kinematics sets on an energy, a squared mass or a dot product.
struct KinematicRange {
    Real low;
    Real high;
};

/// Draws the visible mass of a hadronic decay, in GeV: that of a pion, a rho or an a1. These stand for one hadron, two
/// hadrons, and more.
Real draw_hadronic_mass(Real uniform);

/// The spin of a tau before its decay.
struct TauSpin {
    /// The helicity is -1 or 1, or 0 for an unpolarised tau.
    int helicity = 0;
    /// The total momentum of the system in whose rest frame the helicity is defined.
    Momentum frame{};
};

/// One decay, given by its visible product.
struct TauDecay {
    /// The greatest mass that draw_hadronic_mass() gives, in GeV.
    static constexpr double heaviest_hadrons = 1.23;

    /// `spin` is that of a negative tau. A positive one decays like a negative one of the opposite helicity.
    static TauDecay draw(const Momentum& tau, Real mass, bool is_leptonic, const TauSpin& spin,
                         const RandomSource& random);

    /// P.v = (m^2 + v^2 - q^2) / 2 with q the neutrinos' momentum, at q^2 = 0. This is the value of P.v in a hadronic
    /// decay, and its upper limit in a leptonic one.
    Real greatest_product() const { return (square(mass) + square(visible_mass)) / 2; }
    /// The probability of the decay per d^3v / 2E, at P.v = `product`. For hadrons it is the coefficient of
    /// delta(P.v - greatest_product()).
    Real density(Real product) const;
    /// A negative tau whose helicity is h in the rest frame of `frame` has density() times 1 + h asymmetry().
    Real asymmetry(const Momentum& tau, const Momentum& frame) const;

    /// The range of P.L for a known vector L, given v.L and L^2. With L = (1, 0, 0, 0) these are the energies that the
    /// tau may have.
    KinematicRange tau_products(Real visible_product, Real l_squared) const;
    /// The range of v.L, where L is the momentum of another tau, given P.L.
    KinematicRange visible_products(Real tau_product) const;

    bool is_leptonic;
    Real mass;
    Momentum visible;
    Real visible_mass;
};

}  // namespace hemera
