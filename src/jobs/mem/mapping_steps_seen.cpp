// The steps of PartonMapper that give a seen leg its energy. The leg's direction is known by then.
#include "jobs/mem/mapping_steps.hpp"
#include "jobs/mem/narrow_chains.hpp"

namespace hemera {

const LegMeasurement& PartonMapper::measurement(LegIndex leg) const {
    HEMERA_EXPECT(legs_[leg].has_value());
    return *legs_[leg];
}

Real PartonMapper::seen_mass(LegIndex leg) const {
    return topology_.legs[leg].decays() ? measurement(leg).visible_mass() : mass(leg);
}

Real PartonMapper::size_at(LegIndex leg, Real energy) const {
    return seen_mass(leg).is(0) ? energy : sqrt(square(energy) - square(seen_mass(leg)));
}

TauDecay PartonMapper::decay(LegIndex leg) const {
    return decay_of(topology_.legs[leg], measurement(leg), point_.visible[leg]);
}

void PartonMapper::set_visible(LegIndex leg, Real energy) {
    // A particle with less kinetic energy, in GeV, adds nothing to the weight, and powers of its energy may underflow.
    constexpr double least_kinetic_energy = 1e-6;
    const Direction& direction = measurement(leg).direction;
    const TransferFunction& transfer = *topology_.legs[leg].transfer;
    const Real size = size_at(leg, energy);
    point_.as_directed[leg] = point_.visible[leg] = direction.momentum(energy, size);
    if (measurement(leg).deflection) apply_angular_resolution(leg, energy, size);
    point_.volume *= size * direction.sine() / 2;
    point_.likelihood *= topology_.legs[leg].efficiency(point_.visible[leg]);
    if (transfer.is_exact()) return require(energy > seen_mass(leg));
    const LegMeasurement::Smearing& smearing = *measurement(leg).smearing;
    require(energy > max(smearing.least_energy, seen_mass(leg) + least_kinetic_energy) &&
            energy < smearing.greatest_energy);
    point_.likelihood *= transfer.density(smearing.measured, smearing.fields, direction, energy, size);
}

void PartonMapper::set_energy(LegIndex leg, Real energy) {
    set_visible(leg, energy);
    set(leg, point_.visible[leg]);
}

LogStudent PartonMapper::kinetic_energies(LegIndex leg) const {
    HEMERA_EXPECT(measurement(leg).smearing.has_value());
    return {.median = measurement(leg).energy - seen_mass(leg), .scale = measurement(leg).smearing->log_width};
}

/// The product with the other leg's momentum K is at least |p| (K0 - Kn), and at most the chain's greatest product.
std::optional<Real> PartonMapper::greatest_energy(LegIndex leg) const {
    for (const auto& [pair, greatest_product] : narrow_chains(topology_)) {
        if ((pair & unknown_) != LegSet::of(leg)) continue;
        const Momentum& other = point_.momenta[pair.without(leg).first()];
        const Real slope = other.e - other.spatial_dot(measurement(leg).direction.momentum(0, 1));
        return sqrt(square(parameter(greatest_product) / max(slope, 1e-9)) + square(mass(leg)));
    }
    return std::nullopt;
}

Real PartonMapper::draw_seen_energy(LegIndex leg) {
    const std::optional<Real> limit = greatest_energy(leg);
    const auto [kinetic, inverse_density] =
        limit ? kinetic_energies(leg).sample_below(*limit - seen_mass(leg), uniform_())
              : kinetic_energies(leg).sample(uniform_());
    point_.volume *= inverse_density;
    return seen_mass(leg) + kinetic;
}

/// A tau's 1 / E is drawn uniformly, which makes the visible share of its energy uniform too.
void PartonMapper::energy_from_transfer(LegIndex leg) {
    if (!topology_.legs[leg].decays()) return set_energy(leg, draw_seen_energy(leg));
    const KinematicRange energies = decay(leg).tau_products(point_.visible[leg].e, 1);
    const Real range = 1 / energies.low - 1 / energies.high;
    const Real energy = 1 / (1 / energies.high + range * uniform_());
    point_.volume *= range * square(energy);
    set(leg, tau_from_product(decay(leg), DotProduct::of_energy(energy), uniform_));
}

/// A massive leg may have two solutions. This takes the faster one, where K.p rises with E. If the peak has a width,
/// some of the points follow the transfer function instead, and these cover the tails and the slower solution.
void PartonMapper::energy_from_mass(LegIndex leg, LegSet legs) {
    if (topology_.legs[leg].decays()) return set(leg, tau_from_product(decay(leg), draw_product(leg, legs), uniform_));
    const MassConstraint constraint = constraint_on(leg, legs);
    const Real k0 = constraint.known.e;
    const Real kn = constraint.known.spatial_dot(measurement(leg).direction.momentum(0, 1));
    require(k0 > abs(kn));
    const auto energy_for = [&](Real s) {
        const Real product = constraint.product_for(s);
        if (mass(leg).is(0)) return product / (k0 - kn);
        const Real norm = square(k0) - square(kn);
        const Real root = sqrt(square(product) - square(mass(leg)) * norm);
        return select(product > 0 && product * kn + k0 * root > 0, (product * k0 + kn * root) / norm, -1);
    };
    const auto slope_at = [&](Real energy) {
        return 2 * (k0 - (mass(leg).is(0) ? kn : kn * energy / size_at(leg, energy)));
    };
    if (has_fixed_mass(legs)) {
        const Real energy = energy_for(draw_mass_squared(legs));
        point_.volume = point_.volume / slope_at(energy);
        return set_energy(leg, energy);
    }
    const double share_of_peak = topology_.peak_of(legs).has_window ? 0.95 : 0.75;
    const CauchyMixture poles = CauchyMixture::of(topology_.peak_of(legs), 0);
    const LogStudent kinetic = kinetic_energies(leg);
    const Real uniform = uniform_();
    const Real from_peak = energy_for(poles.sample(min(uniform * (1 / share_of_peak), 1)));
    const Real from_transfer =
        mass(leg) + kinetic.sample(abs(uniform - share_of_peak) * (1 / (1 - share_of_peak))).value;
    const Real energy = select(uniform < share_of_peak, from_peak, from_transfer);
    const Real s = constraint.offset + 2 * constraint.sign * (k0 * energy - kn * size_at(leg, energy));
    const Real of_peak = share_of_peak * poles.density(s) * max(slope_at(energy), 0);
    point_.volume = point_.volume / (of_peak + (1 - share_of_peak) * kinetic.density(energy - mass(leg)));
    set_energy(leg, energy);
}

void PartonMapper::energies_from_pt(LegIndex first, LegIndex second) {
    const Momentum pt = draw_unknown_pt();
    const Direction& a = measurement(first).direction;
    const Direction& b = measurement(second).direction;
    const Real inverse = 1 / (a.x * b.y - a.y * b.x);
    point_.volume *= abs(inverse);
    for (const auto& [leg, size] : {std::pair(first, (pt.x * b.y - pt.y * b.x) * inverse),
                                    std::pair(second, (a.x * pt.y - a.y * pt.x) * inverse)}) {
        const Real energy = sqrt(square(size) + square(mass(leg)));
        require(size > 0);
        point_.volume *= size / energy;
        set_energy(leg, energy);
    }
}

/// For fast taus, the phase space itself is uniform in the logarithm of P1.v2.
void PartonMapper::tau_pair(LegIndex first, LegIndex second) {
    const TauPair taus{decay(first), decay(second)};
    const Real s = draw_mass_squared(LegSet::of(first).with(second), taus.squared_masses());
    const KinematicRange range = taus.cross_products_at(s);
    const Real span = log(range.high / range.low);
    const Real product = range.low * exp(span * uniform_());
    require(span > 0);
    point_.volume *= span * product / 2;
    set(first,
        tau_from_product(taus.first, {taus.second.visible, square(taus.second.visible_mass), product}, uniform_));
    set(second, tau_from_product(taus.second, {point_.momenta[first], square(mass(first)), taus.mutual_product_at(s)},
                                 uniform_));
}

}  // namespace hemera
