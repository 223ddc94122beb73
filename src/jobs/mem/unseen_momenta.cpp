#include "jobs/mem/unseen_momenta.hpp"

#include <numbers>

namespace hemera {

namespace {

/// The cross product of the spatial parts.
Momentum cross(const Momentum& a, const Momentum& b) {
    return {0, a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

}  // namespace

UnseenMomentum momentum_from_products(const DotProduct& first, const DotProduct& second, Real mass,
                                      Real azimuthal_uniform, const Appeal& appeal) {
    // The solution is p = along_k K + along_l L + a spacelike part of length `across`, orthogonal to K and L.
    const auto& [k, k_squared, a] = first;
    const auto& [l, l_squared, b] = second;
    const Real kl = k.dot(l);
    const Real gram = square(kl) - k_squared * l_squared;
    const Real inverse_root = 1 / sqrt(gram);
    const Real along_k = (b * kl - a * l_squared) * square(inverse_root);
    const Real along_l = (a * kl - b * k_squared) * square(inverse_root);
    const Real across_squared = along_k * a + along_l * b - square(mass);

    // The four-vectors `one` and `other` * inverse_root have unit length, and are orthogonal to K, to L and to each
    // other.
    const Momentum normal = cross(k, l.spatial_dot(l).is(0) ? Momentum{0, 0, 0, 1} : l);
    const Momentum one = normal * (1 / sqrt(normal.spatial_dot(normal)));
    Momentum other = cross(l * k.e - k * l.e, one);
    other.e = one.spatial_dot(cross(k, l));
    const Real across = sqrt(across_squared);
    const MomentumEllipse ellipse{k * along_k + l * along_l, one * across, other * (across * inverse_root)};
    const auto [azimuth, jacobian] = draw_azimuth(ellipse, appeal, azimuthal_uniform);
    return {ellipse.at(cos(azimuth), sin(azimuth)), std::numbers::pi * inverse_root * jacobian,
            gram > 0 && across_squared > 0};
}

/// In a leptonic decay, P.v is uniform between the limits that the constraint on L.P leaves.
UnseenMomentum tau_from_product(const TauDecay& decay, const DotProduct& product, const RandomSource& uniform) {
    Real own = decay.greatest_product();
    Real range = 1;
    if (decay.is_leptonic) {
        const Real l_squared = max(product.known_squared, 1e-30);
        const Real sum = product.value + sqrt(square(product.value) - square(decay.mass) * l_squared);
        const Real visible_product = decay.visible.dot(product.known);
        const Real least = visible_product * square(decay.mass) / sum;
        range = min(visible_product * sum / l_squared, own) - least;
        own = least + range * uniform();
    }
    UnseenMomentum tau =
        momentum_from_products({decay.visible, square(decay.visible_mass), own}, product, decay.mass, uniform());
    tau.volume *= range * decay.density(own);
    tau.exists = tau.exists && range > 0 && own > 0;
    return tau;
}

KinematicRange TauPair::cross_products() const {
    return first.tau_products(first.visible.dot(second.visible), square(second.visible_mass));
}

KinematicRange TauPair::cross_products_at(Real s) const {
    const KinematicRange of_first = cross_products();
    const KinematicRange of_second = second.visible_products(mutual_product_at(s));
    return {max(of_first.low, of_second.low), min(of_first.high, of_second.high)};
}

/// The squared mass is 2 (m^2 + P1.P2). It is never less than 4 m^2, at which the taus are at rest with each other.
KinematicRange TauPair::squared_masses() const {
    const Real m2 = square(first.mass);
    const KinematicRange range = cross_products();
    const Real least = second.tau_products(max(range.low, second.greatest_product()), m2).low;
    return {2 * (m2 + max(least, m2)), 2 * (m2 + second.tau_products(range.high, m2).high)};
}

}  // namespace hemera
