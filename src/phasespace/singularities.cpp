#include "phasespace/singularities.hpp"

#include <algorithm>
#include <set>

#include <fmt/ranges.h>

namespace hemera {

Real Singularity::distance(const Momenta& momenta, const FinalState& state) const {
    const Momentum outgoing = sum_of(momenta, legs & state.outgoing());
    return abs((outgoing - sum_of(momenta, legs & ~state.outgoing())).mass_squared() - parameter(mass * mass));
}

std::string Singularity::description(const Model& model, const FinalState& state) const {
    std::vector<std::string> names;
    std::string kinds;
    for (const std::size_t leg : legs_in(legs & state.outgoing())) {
        if (state.legs[leg].mass > 0) continue;
        names.push_back(model.particle(state.legs[leg].pdg).name);
        kinds += state.legs[leg].kind;
    }
    const std::string particles = fmt::format("{}", fmt::join(names, " and "));
    const std::string advice = state.legs[first_leg(legs & state.outgoing())].from_decay ? ", with cut_decays = true" : "";
    if (mass > 0 || (legs & ~state.outgoing()) != 0) {
        return fmt::format("{} can be soft{}. Add a cut such as pt{} = 20{}", particles,
                           mass > 0 ? "" : " or along a beam", kinds[0], advice);
    }
    std::ranges::sort(kinds);
    return fmt::format("{} can be soft or collinear. Add cuts such as pt{} = 20 and dr{} = 0.4{}", particles, kinds[0],
                       kinds.substr(0, 2), advice);
}

std::vector<Singularity> unprotected_singularities(const Skeleton& rooted, const Cuts& cuts, Energy energy) {
    const FinalState& state = cuts.state();
    std::set<Singularity> found;
    // Massless legs can take a propagator to its pole: all of them if it is massless, or all but one of its own mass.
    const auto consider = [&](LegSet legs, double mass) {
        std::size_t massive = 0;
        bool can_be_soft = true;
        bool can_follow_beam = true;
        for (const std::size_t leg : legs_in(legs)) {
            const double own = state.legs[leg].mass;
            if (own > 0 && (own != mass || ++massive > 1)) return;
            if (own > 0 || leg < state.incoming) continue;
            can_be_soft = can_be_soft && cuts.least_energy(leg) == 0 && !rooted.model->particle(state.legs[leg].pdg).is_fermion();
            can_follow_beam = can_follow_beam && cuts.least_pt(leg) == 0;
        }
        const auto is_inside = [&](const FinalState::Resonance& r) { return (r.legs & legs) == r.legs; };
        if (std::ranges::any_of(state.resonances, is_inside)) return;
        const bool has_incoming = (legs & ~state.outgoing()) != 0;
        const bool collinear = has_incoming ? can_follow_beam : cuts.least_mass(legs) == 0;
        if (mass > 0 ? massive == 1 && can_be_soft : collinear) found.insert({legs, mass});
    };
    for (const Current& current : rooted.currents) {
        if (current.kind != Current::Kind::propagator || (current.legs == state.outgoing() && energy.is_fixed)) continue;
        const double mass = std::abs(rooted.model->particle(current.pdg).mass);
        consider(current.legs, mass);
        if (state.incoming == 1 || rooted.is_t_channel(current.legs)) consider(rooted.all_legs() ^ current.legs, mass);
    }
    return {found.begin(), found.end()};
}

const Particle* pole_without_width(const Skeleton& rooted, const Cuts& cuts, Energy energy, Widths widths) {
    for (const Current& current : rooted.currents) {
        const bool is_line = current.kind == Current::Kind::propagator || current.kind == Current::Kind::resonance;
        if (!is_line || rooted.is_t_channel(current.legs)) continue;
        const Particle& particle = rooted.model->particle(current.pdg);
        const double mass = std::abs(particle.mass);
        if (mass * rooted.width(current, widths) > 1e-13 * energy.greatest * energy.greatest) continue;
        if (current.kind == Current::Kind::resonance) return &particle;
        if (current.legs == cuts.state().outgoing() && energy.is_fixed) continue;
        if (mass > cuts.least_mass(current.legs) * (1 + 1e-12) && mass < cuts.greatest_mass(current.legs, energy.greatest)) {
            return &particle;
        }
    }
    return nullptr;
}

}  // namespace hemera
