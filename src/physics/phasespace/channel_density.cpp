#include "physics/phasespace/channel_density.hpp"

#include <numbers>

namespace hemera {

namespace {

/// Sets the density to zero where the value is further than the margin outside its range. A margin of 0 tests nothing.
Real zero_outside(Real value, Real least, Real greatest, Real margin, Real density) {
    if (margin.is(0)) return density;
    const Mask is_above_least = value >= least - margin;
    return select(is_above_least && value <= greatest + margin, density, 0);
}

}  // namespace

DensityFactors::DensityFactors(const Momenta& momenta, const FinalState& state, double margin)
    : momenta_(momenta), state_(state), margin_(parameter(margin)) {
    HEMERA_EXPECT(momenta.size() == state.legs.size());
}

Reals DensityFactors::of(const Channel& channel, Energy energy) {
    HEMERA_EXPECT(!channel.splits.empty());
    Reals factors;
    if (energy.is_sampled()) factors.push_back(mass_factor(channel.splits[0], nullptr));
    for (const Split& split : channel.splits) {
        factors.push_back(split.pt_window ? pt_window_factor(split) : angle_factor(split, channel.reversed));
        for (const Split& part : channel.splits) {
            if (split.has_part(part.legs())) factors.push_back(mass_factor(part, &split));
        }
    }
    return factors;
}

DensityFactors::Cluster DensityFactors::add_leg(const Momentum& leg, const Cluster& others) {
    const Momentum total = leg + others.momentum;
    return {total, total.mass_squared()};
}

const DensityFactors::Cluster& DensityFactors::cluster(LegSet legs) {
    const auto [entry, is_new] = clusters_.try_emplace(legs);
    if (!is_new) return entry->second;
    const LegIndex leg = legs.first();
    const double mass = state_.legs[leg].mass;
    return entry->second = legs.is_single() ? Cluster{momenta_[leg], parameter(mass * mass)}
                                            : add_leg_(momenta_[leg], cluster(legs.without(leg)));
}

// The whole final state has no MassBudget, and its density refers to ds. That of any other cluster refers to ds / 2 pi.
Real DensityFactors::mass_density(Real margin, MassMapping mapping, Real s, const std::optional<MassBudget>& budget) {
    if (!budget) return zero_outside(s, mapping.least, mapping.greatest, margin, mapping.density(s));
    const Real parent_mass = sqrt(max(budget->parent_squared, 0));
    mapping.greatest = min(square(parent_mass - sqrt(max(budget->sibling_squared, 0))), mapping.greatest);
    return zero_outside(s, mapping.least, mapping.greatest, margin, 2 * std::numbers::pi * mapping.density(s));
}

Real DensityFactors::mass_factor(const Split& split, const Split* parent) {
    const LegSet parent_legs = parent == nullptr ? LegSet() : parent->legs();
    // The mass of a second part is sampled after its sibling's. A first part leaves room for its sibling's least mass.
    const bool sibling_is_sampled = parent != nullptr && split.legs() == parent->second;
    const auto [entry, is_new] = mass_factors_.try_emplace(
        {split.legs(), parent_legs, sibling_is_sampled, split.mass, split.least_sibling_mass});
    if (!is_new) return entry->second;

    const MassMapping mapping{parameter(split.mass.least), parameter(split.mass.greatest), parameter(split.mass.centre),
                              parameter(split.mass.width)};
    const Real s = cluster(split.legs()).mass_squared;
    std::optional<MassBudget> budget;
    if (parent != nullptr) {
        const double reserved = split.least_sibling_mass;
        budget = MassBudget{cluster(parent_legs).mass_squared,
                            sibling_is_sampled ? cluster(parent->first).mass_squared : parameter(reserved * reserved)};
    }
    return entry->second = mass_density_(margin_, mapping, s, budget);
}

DensityFactors::SquaredMasses DensityFactors::squared_masses_of(const Split& split) {
    return {cluster(split.legs()).mass_squared, cluster(split.first).mass_squared, cluster(split.second).mass_squared};
}

// Two-body phase space is uniform in c and in the azimuth, so a mapping's density in c multiplies the isotropic one.
Real DensityFactors::angle_density(const SquaredMasses& masses, const std::optional<Scattering>& scattering) {
    const TwoBody split(masses.parent, masses.first, masses.second);
    if (!scattering) return split.isotropic_density();
    const Momentum incoming = scattering->beam - scattering->emitted_before;
    const ExchangeMapping mapping(split, scattering->parent, incoming, masses.first, scattering->pole);
    const Real t = (incoming - scattering->first).mass_squared();
    const Real density_in_c = mapping.density(t);
    return density_in_c * split.isotropic_density();
}

Real DensityFactors::angle_factor(const Split& split, bool reversed) {
    const auto [entry, is_new] =
        angle_factors_.try_emplace({split.first, split.second, split.exchange, split.exchange && reversed});
    if (!is_new) return entry->second;

    const SquaredMasses masses = squared_masses_of(split);
    std::optional<Scattering> scattering;
    if (const std::optional<Exchange>& exchange = split.exchange) {
        const LegSet emitted = exchange->emitted_before;
        scattering = Scattering{.pole = {parameter(exchange->mass_squared), parameter(exchange->regulator)},
                                .beam = momenta_[reversed ? 1 : 0],
                                .emitted_before = emitted.empty() ? Momentum() : cluster(emitted).momentum,
                                .parent = cluster(split.legs()).momentum,
                                .first = cluster(split.first).momentum};
    }
    return entry->second = angle_density_(masses, scattering);
}

Real DensityFactors::pt_window_factor(const Split& split) {
    const auto [entry, is_new] = pt_window_factors_.try_emplace({split.first, *split.pt_window});
    if (!is_new) return entry->second;

    const SquaredMasses masses = squared_masses_of(split);
    const TwoBody decay(masses.parent, masses.first, masses.second);
    const PtWindowMapping::Window window{parameter(split.pt_window->least), parameter(split.pt_window->greatest)};
    const Real density_in_c = PtWindowMapping(decay, window).density();
    const Real density = density_in_c * decay.isotropic_density();
    const Real pt_squared = cluster(split.first).momentum.pt_squared();
    return entry->second = zero_outside(pt_squared, square(window.least), square(window.greatest), margin_, density);
}

}  // namespace hemera
