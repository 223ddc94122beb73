#include "jobs/mem/parton_mapping.hpp"

#include <numbers>

#include "jobs/mem/mapping_steps.hpp"
#include "physics/kinematics/collider_variables.hpp"

namespace hemera {

PartonMapper::PartonMapper(const Topology& topology, const MetModel& met, const MappingInput& input,
                           const RandomSource& uniform)
    : topology_(topology),
      met_(met),
      input_(input),
      uniform_(uniform),
      legs_(input.legs),
      angle_errors_(topology.legs.size()),
      point_{.momenta = Momenta(topology.legs.size()),
             .visible = Momenta(topology.legs.size()),
             .as_directed = Momenta(topology.legs.size()),
             .volume = 1,
             .likelihood = 1,
             .is_valid = Mask(true)},
      unknown_(topology.all_legs()) {
    HEMERA_EXPECT(input.legs.size() == topology.legs.size());
}

PartonPoint PartonMapper::run(const IntegrationVariables& variables) && {
    uses_total_pt_ = variables.uses_total_pt();
    for (const LegIndex leg : topology_.legs_with_smeared_angles()) draw_direction(leg);
    for (const LegIndex leg : topology_.legs_of_exact_energy()) set_energy(leg, measurement(leg).energy);
    for (const LegIndex leg : topology_.decayed_legs())
        set_visible(leg, topology_.legs[leg].transfer->is_exact() ? measurement(leg).energy : draw_seen_energy(leg));
    for (const MappingStep& step : variables.steps) {
        take_step(step);
        // The last daughter of a known parent takes the momentum that is left.
        if (const LegSet last = parent_legs_ & unknown_; last.is_single()) set(last.first(), rest_of_parent());
    }
    if (!uses_total_pt_ && !legs_in_total_pt(topology_, met_).empty()) apply_met_gaussian();
    if (met_.recoil) apply_recoil_spectrum();
    for (const LegIndex leg : topology_.all_legs())
        point_.likelihood *= topology_.legs[leg].probability(point_.momenta[leg]);
    return std::move(point_);
}

void PartonMapper::take_step(const MappingStep& step) {
    using Kind = MappingStep::Kind;
    const LegIndex leg = step.legs.first();
    switch (step.kind) {
        case Kind::energy_from_transfer: return energy_from_transfer(leg);
        case Kind::energy_from_mass: return energy_from_mass(leg, step.masses[0]);
        case Kind::energies_from_pt: return energies_from_pt(leg, step.legs.without(leg).first());
        case Kind::tau_pair: return tau_pair(leg, step.legs.without(leg).first());
        case Kind::momentum_from_pt: return momentum_from_pt(step);
        case Kind::momentum_from_masses: return momentum_from_masses(leg, step.masses);
    }
}

void PartonMapper::set(LegIndex leg, const Momentum& p) {
    HEMERA_EXPECT(unknown_.contains(leg));
    require(p.e > 0);
    point_.momenta[leg] = p;
    unknown_ = unknown_.without(leg);
}

void PartonMapper::set(LegIndex leg, const UnseenMomentum& solution) {
    require(solution.exists);
    point_.volume *= solution.volume;
    set(leg, solution.momentum);
}

Momentum PartonMapper::known_part(LegSet legs) const {
    return sum_of(point_.momenta, legs - unknown_);
}

PartonMapper::MassConstraint PartonMapper::constraint_on(LegIndex leg, LegSet legs) const {
    const bool holds_leg = legs.contains(leg);
    const Momentum known = holds_leg ? known_part(legs) : rest_of_parent() + known_part(legs);
    return {.known = known, .sign = holds_leg ? 1 : -1, .offset = known.mass_squared() + square(mass(leg))};
}

double PartonMapper::broad_share(const Peak& peak) {
    if (peak.has_window && !peak.is_forced_off_shell) return 0.02;
    return peak.is_forced_off_shell ? 0.5 : (peak.is_optional ? 0.3 : 0.1);
}

Real PartonMapper::draw_mass_squared(LegSet legs, const std::optional<KinematicRange>& range) {
    if (legs.is_single()) return square(mass(legs.first()));
    const Peak& peak = topology_.peak_of(legs);
    if (peak.is_narrow) {
        point_.volume *= parameter(std::numbers::pi * std::abs(peak.poles[0]->mass * peak.poles[0]->width));
        return parameter(peak.poles[0]->mass * peak.poles[0]->mass);
    }
    CauchyMixture mixture = CauchyMixture::of(peak, broad_share(peak));
    if (range) mixture.restrict_to(*range);
    const Real s = mixture.sample(uniform_());
    point_.volume = point_.volume / mixture.density(s);
    return s;
}

DotProduct PartonMapper::draw_product(LegIndex leg, LegSet legs) {
    const MassConstraint constraint = constraint_on(leg, legs);
    point_.volume *= 0.5;
    return {.known = constraint.known,
            .known_squared = constraint.known.mass_squared(),
            .value = constraint.product_for(draw_mass_squared(legs))};
}

Momentum PartonMapper::missing_pt() const {
    const TotalPt& total = input_.total_pt;
    Momentum rest = Momentum{0, total.x, total.y, 0} - known_part(legs_in_total_pt(topology_, met_));
    if (met_.kind == MetModel::Kind::invisible) {
        for (const LegIndex leg : topology_.decayed_legs()) rest += point_.visible[leg];
    }
    return rest;
}

/// The error follows Student's t with two degrees of freedom in the plane, because an event that the hypothesis fits
/// badly may need an error that a Gaussian never gives.
Momentum PartonMapper::draw_unknown_pt() {
    Momentum unknown_pt = missing_pt();
    if (!met_.has_covariance) return unknown_pt;
    const Real radial = uniform_();
    const Real azimuth = 2 * std::numbers::pi * uniform_();
    const Real half_squared = 1 / radial - 1;
    point_.volume *= exp(-half_squared) * square(1 + half_squared);
    const Real first = sqrt(2 * half_squared) * cos(azimuth);
    const Real second = sqrt(2 * half_squared) * sin(azimuth);
    const auto [xx, yx, yy] = input_.total_pt.cholesky;
    return unknown_pt += {0, xx * first, yx * first + yy * second, 0};
}

void PartonMapper::apply_met_gaussian() {
    point_.likelihood *= gaussian_density(missing_pt(), input_.total_pt.cholesky);
}

void PartonMapper::apply_recoil_spectrum() {
    const TotalPt& given = input_.total_pt;
    point_.likelihood *= recoil_density(met_, known_part(topology_.all_legs()), given.extra_x, given.extra_y);
}

Real gaussian_density(const Momentum& error, const CholeskyFactor& covariance) {
    const auto [xx, yx, yy] = covariance;
    const Real first = error.x / xx;
    const Real second = (error.y - yx * first) / yy;
    return exp(-0.5 * (square(first) + square(second))) / (2 * std::numbers::pi * xx * yy);
}

Real recoil_density(const MetModel& met, const Momentum& total, Real extra_x, Real extra_y) {
    constexpr double least_recoil = 1e-3;
    const Real recoil = max(sqrt(square(total.x + extra_x) + square(total.y + extra_y)), least_recoil);
    return met.recoil->density(recoil) * total.e /
           (2 * std::numbers::pi * recoil * sqrt(square(total.e) - total.pt_squared()));
}

Momenta without_total_pt(Momenta all) {
    Momentum recoil = all[0] + all[1];
    recoil.z = 0;
    const Real inverse_mass = 1 / sqrt(recoil.mass_squared());
    for (Momentum& p : all) p = p.boosted(recoil.reversed(), inverse_mass);
    return all;
}

PartonPoint map_to_partons(const Topology& topology, const IntegrationVariables& variables, const MetModel& met,
                           const MappingInput& input, const RandomSource& uniform) {
    return PartonMapper(topology, met, input, uniform).run(variables);
}

PartonCollision add_incoming_partons(const Momenta& outgoing, double sqrt_s) {
    Momentum total;
    for (const Momentum& p : outgoing) total += p;
    const Real energy = sqrt(square(total.e) - total.pt_squared());
    const Momentum velocity = Momentum{total.e, total.x, total.y, 0} * (1 / energy);
    const Real forward = (energy + total.z) / 2;
    const Real backward = (energy - total.z) / 2;
    Momenta momenta{velocity * forward, velocity * backward};
    momenta[0].z = forward;
    momenta[1].z = -backward;
    const Mask is_possible = total.e + abs(total.z) < parameter(sqrt_s) && min(forward, backward) > 0 &&
                             max(momenta[0].e, momenta[1].e) < parameter(sqrt_s / 2);
    momenta.insert(momenta.end(), outgoing.begin(), outgoing.end());
    return {momenta, {forward * parameter(2 / sqrt_s), backward * parameter(2 / sqrt_s)}, is_possible};
}

}  // namespace hemera
