#include "physics/phasespace/rambo.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "core/support/error.hpp"

namespace hemera {

namespace {

using std::numbers::pi;

struct MomentumUnits {
    Real first_for_energy;
    Real second_for_energy;
    Real polar;
    Real azimuth;
};

/// An isotropic massless momentum whose energy is distributed as E exp(-E).
Momentum free_momentum(const MomentumUnits& units) {
    const Real energy = -log(units.first_for_energy * units.second_for_energy);
    const Real across = 2 * energy * sqrt(units.polar * (1 - units.polar));
    const Real azimuth = 2 * pi * units.azimuth;
    return {energy, across * cos(azimuth), across * sin(azimuth), energy * (1 - 2 * units.polar)};
}

/// Boosts free momenta to their rest frame and scales them to the energy, which leaves them flat in phase space.
Momenta massless_momenta(Real energy, std::size_t count, std::span<const Real> units) {
    Subroutine draw(free_momentum);
    Momenta momenta;
    Momentum total;
    for (; momenta.size() < count; units = units.subspan(4))
        total += momenta.emplace_back(draw({units[0], units[1], units[2], units[3]}));
    const Real inverse_mass = 1 / sqrt(total.mass_squared());
    for (Momentum& p : momenta) p = p.boosted(total.reversed(), inverse_mass) * (energy * inverse_mass);
    return momenta;
}

struct RescaledParticle {
    Real mass_squared;
    Real massless_energy;
};

/// One step of Newton's method for the factor xi on all three-momenta that solves sum sqrt(m^2 + xi^2 |p|^2) = energy.
Real improve_factor(Real factor, Real energy, const std::vector<RescaledParticle>& particles) {
    Real excess = -energy;
    Real slope = 0;
    for (const RescaledParticle& particle : particles) {
        const Real own_energy = sqrt(particle.mass_squared + square(factor * particle.massless_energy));
        excess += own_energy;
        slope += factor * square(particle.massless_energy) / own_energy;
    }
    return factor - excess / slope;
}

}  // namespace

Momenta rambo_momenta(Real energy, const std::vector<double>& masses, std::span<const Real> units) {
    HEMERA_EXPECT(units.size() >= 4 * masses.size());
    constexpr int newton_steps = 10;
    Momenta momenta = massless_momenta(energy, masses.size(), units);
    const double mass_sum = std::accumulate(masses.begin(), masses.end(), 0.0);
    if (mass_sum == 0) return momenta;

    // The first guess is an upper bound and the energy is convex in the factor, so the steps converge from one side.
    Real factor = sqrt(max(1 - square(parameter(mass_sum) / energy), 1e-20));
    std::vector<RescaledParticle> particles;
    particles.reserve(masses.size());
    for (std::size_t i = 0; i < masses.size(); ++i)
        particles.push_back({parameter(masses[i] * masses[i]), momenta[i].e});
    Subroutine improve(improve_factor);
    for (int step = 0; step < newton_steps; ++step) factor = improve(factor, energy, particles);
    for (std::size_t i = 0; i < masses.size(); ++i) {
        momenta[i] = momenta[i] * factor;
        momenta[i].e = sqrt(particles[i].mass_squared + square(momenta[i].e));
    }
    return momenta;
}

Real rambo_density(const Momenta& outgoing) {
    HEMERA_EXPECT(outgoing.size() >= 2);
    const auto n = static_cast<double>(outgoing.size());
    Real size_sum = 0;
    Real speed_product = 1;
    Real weighted_speeds = 0;
    for (const Momentum& p : outgoing) {
        const Real size = momentum_size(p);
        size_sum += size;
        speed_product *= size / p.e;
        weighted_speeds += size * (size / p.e);
    }
    const double volume = std::pow(pi / 2, n - 1) * std::pow(2 * pi, 4 - 3 * n) / (std::tgamma(n) * std::tgamma(n - 1));
    return weighted_speeds / (volume * pow(size_sum, 2 * n - 3) * speed_product);
}

FlatPhaseSpace::FlatPhaseSpace(const Cuts& cuts, Energy energy)
    : cuts_(cuts),
      energy_(energy),
      incoming_masses_(cuts.state().masses_of(LegSet::below(cuts.state().incoming))),
      outgoing_masses_(cuts.state().masses_of(cuts.state().outgoing())) {
    if (outgoing_masses_.size() < 2)
        throw InputError("RAMBO needs two outgoing particles. Use phase_space = \"channels\".");
}

MassMapping FlatPhaseSpace::energy_mapping() const {
    HEMERA_EXPECT(incoming_masses_.size() == 2);
    const double least =
        std::max(cuts_.least_mass(cuts_.state().outgoing()), incoming_masses_[0] + incoming_masses_[1]);
    const double s = energy_.greatest * energy_.greatest;
    return {.least = parameter(least * least), .greatest = parameter(s), .centre = parameter(-1e-8 * s), .width = 0};
}

PhaseSpace::Point FlatPhaseSpace::generate(Real /*channel*/, Real energy_unit, std::span<const Real> units,
                                           Real /*azimuth_unit*/) const {
    const Real known = energy_.is_fixed ? parameter(energy_.greatest * energy_.greatest) : energy_unit;
    const Real s = energy_.is_sampled() ? energy_mapping().sample(energy_unit) : known;
    Point point{.s = s, .momenta = incoming_momenta(s, incoming_masses_), .valid = Mask(true), .reversed = Mask(false)};
    for (const Momentum& p : rambo_momenta(sqrt(s), outgoing_masses_, units)) point.momenta.push_back(p);
    // Cuts::pass() leaves the mass windows of the written decays to the phase space.
    for (const FinalState::Resonance& resonance : cuts_.state().resonances) {
        const Real mass = invariant_mass(sum_of(point.momenta, resonance.legs));
        point.valid = point.valid && mass > parameter(cuts_.least_mass(resonance.legs));
        point.valid = point.valid && mass < parameter(cuts_.greatest_mass(resonance.legs, energy_.greatest));
    }
    return point;
}

Real FlatPhaseSpace::density(const Momenta& momenta, const jit::Table& /*group_weights*/) const {
    const Real flat = rambo_density(momenta_among(momenta, cuts_.state().outgoing()));
    return !energy_.is_sampled() ? flat : flat * energy_mapping().density(square(momenta[0].e + momenta[1].e));
}

}  // namespace hemera
