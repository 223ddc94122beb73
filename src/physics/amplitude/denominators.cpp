#include "physics/amplitude/denominators.hpp"

#include <cmath>
#include <functional>
#include <set>
#include <utility>

namespace hemera {

namespace {

/// Whether a line that carries these legs' momenta has its peak above their threshold. A particle that only radiates
/// has not, and comes near its pole without being a resonance.
bool can_decay_to(const Skeleton& skeleton, LegSet legs, const Particle& particle) {
    if (skeleton.is_t_channel(legs)) return false;
    double threshold = 0;
    for (const LegIndex leg : legs.contains(LegIndex(0)) ? skeleton.all_legs() - legs : legs)
        threshold += std::abs(skeleton.leg_particle(leg).mass);
    return std::abs(particle.mass) > threshold;
}

}  // namespace

Denominator Denominator::of(const Skeleton& skeleton, CurrentIndex current, const WidthRules& rules) {
    const Particle& particle = skeleton.particle(current);
    const Current& line = skeleton.currents[current];
    const double width = skeleton.width(line, rules.choice);
    return {.legs = line.legs,
            .mass = std::abs(particle.mass),
            .width = width,
            .veto = line.is_forbidden_on_shell ? rules.veto * particle.width : 0,
            .widening = width > 0 && can_decay_to(skeleton, line.legs, particle) ? particle.widening : 1};
}

std::vector<Denominator> denominators_of(const Skeleton& skeleton, const WidthRules& rules) {
    std::set<Denominator> found;
    for (const CurrentIndex current : CurrentIndex::below(skeleton.currents.size())) {
        const Current::Kind kind = skeleton.currents[current].kind;
        if (kind == Current::Kind::propagator || kind == Current::Kind::resonance)
            found.insert(Denominator::of(skeleton, current, rules));
    }
    return {found.begin(), found.end()};
}

LineKinematics::LineKinematics(Momenta momenta, std::size_t incoming)
    : momenta_(std::move(momenta)), incoming_(incoming), add_(std::plus<>()), invert_(invert) {}

const Momentum& LineKinematics::momentum_of(LegSet legs) {
    HEMERA_EXPECT(!legs.empty() && LegSet::below(momenta_.size()).contains(legs));
    if (const auto known = sums_.find(legs); known != sums_.end()) return known->second;
    const LegIndex leg = legs.first();
    if (legs.is_single()) return sums_[legs] = leg.value() < incoming_ ? -momenta_[leg] : momenta_[leg];
    const Momentum& first = momentum_of(LegSet::of(leg));
    const Momentum& others = momentum_of(legs.without(leg));
    return sums_[legs] = add_(first, others);
}

Complex LineKinematics::inverse_of(const Denominator& denominator) {
    const Momentum& momentum = momentum_of(denominator.legs);
    const Complex inverse = invert_(momentum, {.mass_squared = parameter(denominator.mass * denominator.mass),
                                               .mass_times_width = parameter(denominator.mass * denominator.width),
                                               .veto = parameter(denominator.veto)});
    if (denominator.widening == 1) return inverse;
    // The area of a peak goes as 1 / Gamma, so a widened one is raised. All but 0.03% of it lies within this reach.
    const double reach = 1000 * denominator.width;
    const Mask is_on_peak = abs(sqrt(max(momentum.mass_squared(), 0)) - parameter(denominator.mass)) < parameter(reach);
    const Real factor = select(is_on_peak, parameter(std::sqrt(denominator.widening)), 1);
    return {inverse.re * factor, inverse.im * factor};
}

Complex LineKinematics::invert(const Momentum& momentum, const Pole& pole) {
    const Real virtuality = momentum.mass_squared();
    const Real offset = virtuality - pole.mass_squared;
    const Real kept =
        pole.veto.is(0) ? 1 : select(abs(sqrt(max(virtuality, 0)) - sqrt(pole.mass_squared)) < pole.veto, 0, 1);
    if (pole.mass_times_width.is(0)) return {kept / offset, 0};
    const Real inverse_norm = kept / (square(offset) + square(pole.mass_times_width));
    return {offset * inverse_norm, -pole.mass_times_width * inverse_norm};
}

}  // namespace hemera
