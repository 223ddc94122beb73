#include "amplitude/propagators.hpp"

#include <cmath>
#include <set>

namespace hemera {

namespace {

Reals add_momenta(Inputs inputs) {
    const Momentum first = take_momentum(inputs);
    Reals sum;
    append(sum, first + take_momentum(inputs));
    return sum;
}

/// From p, m^2 and m Gamma.
Reals invert_denominator(Inputs inputs) {
    const Real virtuality = take_momentum(inputs).mass_squared();
    const Real offset = virtuality - inputs[0];
    if (inputs[1].is(0)) return {1 / offset, 0};
    const Real inverse_norm = 1 / (square(offset) + square(inputs[1]));
    return {offset * inverse_norm, -inputs[1] * inverse_norm};
}

}  // namespace

Propagator Propagator::of(const Skeleton& skeleton, std::size_t current, Widths widths) {
    const double mass = std::abs(skeleton.particle(current).mass);
    return {skeleton.currents[current].legs, mass, mass == 0 ? 0 : skeleton.width(skeleton.currents[current], widths)};
}

std::vector<Propagator> propagators_of(const Skeleton& skeleton, Widths widths) {
    std::set<Propagator> found;
    for (std::size_t i = 0; i < skeleton.currents.size(); ++i) {
        const Current::Kind kind = skeleton.currents[i].kind;
        if (kind == Current::Kind::propagator || kind == Current::Kind::resonance)
            found.insert(Propagator::of(skeleton, i, widths));
    }
    return {found.begin(), found.end()};
}

Kinematics::Kinematics(Momenta momenta, std::size_t incoming)
    : momenta_(std::move(momenta)), incoming_(incoming), sum_(add_momenta), inverse_(invert_denominator) {}

const Momentum& Kinematics::momentum_of(LegSet legs) {
    if (const auto known = sums_.find(legs); known != sums_.end()) return known->second;
    const std::size_t leg = first_leg(legs);
    if (legs == leg_bit(leg)) return sums_[legs] = leg < incoming_ ? -momenta_[leg] : momenta_[leg];
    Reals inputs;
    append(inputs, momentum_of(leg_bit(leg)));
    append(inputs, momentum_of(legs ^ leg_bit(leg)));
    return sums_[legs] = Momentum::from(sum_(inputs));
}

Reals Kinematics::inverse_denominator(const Propagator& propagator) {
    Reals inputs;
    append(inputs, momentum_of(propagator.legs));
    extend(inputs, {parameter(propagator.mass * propagator.mass), parameter(propagator.mass * propagator.width)});
    return inverse_(inputs);
}

}  // namespace hemera
