#include "physics/detector/tau_decay.hpp"

#include <numbers>

namespace hemera {

Real draw_hadronic_mass(Real uniform) {
    constexpr double pion_mass = 0.1396;
    constexpr double rho_mass = 0.7753;
    return select(uniform < 0.18, pion_mass, select(uniform < 0.58, rho_mass, TauDecay::heaviest_hadrons));
}

/// An unpolarised decay is isotropic in the tau's rest frame. Reversing the product there with the probability
/// (1 - h asymmetry) / 2 polarises it. A lepton's x = 2 P.v / m^2 follows the Michel spectrum
/// 2 x^2 (3 - 2x), which is 2/3 Beta(3, 1) + 1/3 Beta(3, 2). A Beta(3, 2) number is the product of a Beta(3, 1) and a
/// Beta(4, 1) number.
TauDecay TauDecay::draw(const Momentum& tau, Real mass, bool is_leptonic, const TauSpin& spin,
                        const RandomSource& random) {
    TauDecay decay{.is_leptonic = is_leptonic,
                   .mass = mass,
                   .visible = {},
                   .visible_mass = is_leptonic ? 0 : draw_hadronic_mass(random())};
    Real energy = decay.greatest_product() / mass;
    if (is_leptonic) {
        energy *= pow(random(), 1.0 / 3);
        energy *= sqrt(sqrt(min(3 * random(), 1)));
    }
    const Real size = is_leptonic ? energy : mass - energy;
    const Real cosine = 2 * random() - 1;
    const Real azimuth = 2 * std::numbers::pi * random();
    const Real across = size * sqrt(1 - square(cosine));
    // The file's tau may have another mass than the model's.
    const Momentum frame{sqrt(tau.spatial_dot(tau) + square(mass)), tau.x, tau.y, tau.z};
    const Momentum at_rest{energy, across * cos(azimuth), across * sin(azimuth), size * cosine};
    decay.visible = at_rest.boosted(frame, 1 / mass);
    if (spin.helicity == 0) return decay;
    const Mask stays = 2 * random() < 1 + spin.helicity * decay.asymmetry(frame, spin.frame);
    decay.visible = select(stays, decay.visible, at_rest.reversed().boosted(frame, 1 / mass));
    return decay;
}

/// This is the analysing power times the cosine of the product's angle to the spin axis, in the tau's rest frame. There
/// the axis points away from the motion of `frame`. Hadrons lighter than two pions are one pion, and heavier ones have
/// spin 1.
Real TauDecay::asymmetry(const Momentum& tau, const Momentum& frame) const {
    constexpr double two_pions = 0.27;
    const Real energy = tau.dot(visible) / mass;
    const Real frame_energy = tau.dot(frame) / mass;
    const Real sizes = (square(energy) - square(visible_mass)) * (square(frame_energy) - frame.mass_squared());
    const Real cosine = clamp((visible.dot(frame) - energy * frame_energy) / sqrt(max(sizes, 1e-30)), -1, 1);
    if (is_leptonic) {
        const Real x = min(2 * energy / mass, 1);
        return cosine * (1 - 2 * x) / (3 - 2 * x);
    }
    const Real twice_ratio = 2 * square(visible_mass / mass);
    return cosine * select(visible_mass < two_pions, 1, (1 - twice_ratio) / (1 + twice_ratio));
}

/// In the tau's rest frame d^3v / 2E = 2 pi |v| dE. For hadrons, delta(P.v - greatest_product()) therefore integrates
/// to pi (1 - v^2 / m^2). For a lepton the measure is pi greatest_product() x dx, which divides the Michel spectrum.
Real TauDecay::density(Real product) const {
    if (!is_leptonic) return 1 / (std::numbers::pi * (1 - square(visible_mass / mass)));
    const Real x = product / greatest_product();
    return x * (3 - 2 * x) * (2 / (std::numbers::pi * greatest_product()));
}

/// In the rest frame of v, a hadronic decay fixes the tau's energy and speed, and the limits are where it flies along
/// or against L. With a = greatest_product() and gram = (v.L)^2 - v^2 L^2, they are
///     P.L = (a v.L -+ (m^2 - a) sqrt(gram)) / v^2.
/// The lower one is computed from the product of the two, which avoids a cancellation. A lepton only gives P.L >= v.L.
KinematicRange TauDecay::tau_products(Real visible_product, Real l_squared) const {
    constexpr double no_limit = 1e20;
    if (is_leptonic) return {visible_product, no_limit};
    const Real gram = max(square(visible_product) - square(visible_mass) * l_squared, 0);
    const Real sum = greatest_product() * visible_product + (square(mass) - greatest_product()) * sqrt(gram);
    return {(square(greatest_product()) * l_squared + square(mass) * gram) / sum,
            sum / max(square(visible_mass), 1 / no_limit)};
}

/// In this tau's rest frame the other has the Lorentz factor `gamma`, and the limits are where v flies along or against
/// it. A lepton may be arbitrarily soft.
KinematicRange TauDecay::visible_products(Real tau_product) const {
    const Real gamma = tau_product / square(mass);
    const Real centre = greatest_product() * gamma;
    const Real reach = (square(mass) - greatest_product()) * sqrt(square(gamma) - 1);
    return {is_leptonic ? 0 : centre - reach, centre + reach};
}

}  // namespace hemera
