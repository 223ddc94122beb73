// The functions of PartonMapper that estimate where on its ellipse an unseen momentum adds most to the integral. They
// only steer the sampling, so they use rational functions that are cheap and have long tails. They must not depend on
// the detector's parameters, since all settings of those share their momenta.
#include <cmath>

#include "jobs/mem/mapping_steps.hpp"

namespace hemera {

namespace {

/// The edges of a kind's `select`, as trial objects show them.
struct RoughAcceptance {
    explicit RoughAcceptance(const ObjectKind& kind) {
        const auto passes = [&](double pt, double eta) {
            return kind.passes_cuts({.momentum = {pt * std::cosh(eta), pt, 0, pt * std::sinh(eta)}, .tag = 1}).is(true);
        };
        while (least_pt < 200 && !passes(least_pt, 0)) least_pt *= 1.1;
        while (greatest_eta < 8 && passes(2 * least_pt, greatest_eta)) greatest_eta += 0.1;
    }

    double least_pt = 1;
    double greatest_eta = 0;
};

/// The rough probability that a leg of this momentum is lost.
Appeal appeal_of_loss(const Topology::Leg& leg) {
    const RoughAcceptance acceptance(*leg.object_kind);
    // Within the acceptance, a particle is lost by overlapping with another, or by not being found.
    const double floor = leg.object_kind->efficiency ? 0.15 : 0.03;
    const Real inverse_edge = parameter(std::pow(1.3 * acceptance.least_pt, -2));
    const Real slope = parameter(std::pow(std::sinh(acceptance.greatest_eta - 0.3), 2));
    return [=](const Momentum& p) {
        const Real soft = max(2 - p.pt_squared() * inverse_edge, 0);
        return floor + select(square(p.z) > slope * p.pt_squared(), 1, min(soft, 1));
    };
}

}  // namespace

Momentum PartonMapper::expected_part(LegSet legs) const {
    Momentum sum = known_part(legs);
    for (const LegIndex leg : legs& unknown_) sum += measurement(leg).direction.momentum(0, measurement(leg).energy);
    return sum;
}

Appeal PartonMapper::appeal_of_met(LegIndex leg) const {
    const LegSet others = legs_in_total_pt(topology_, met_).without(leg) & unknown_;
    if (uses_total_pt_ || !topology_.directly_seen_legs().contains(others)) return {};
    const auto [xx, yx, yy] = input_.total_pt.cholesky;
    return
        [aim = missing_pt() - expected_part(others), inverse_xx = 1 / xx, yx, inverse_yy = 1 / yy](const Momentum& p) {
            const Real first = (p.x - aim.x) * inverse_xx;
            return 1 / square(square(1 + (square(first) + square((p.y - aim.y - yx * first) * inverse_yy)) * 0.1));
        };
}

/// A lost leg that MET leaves out must make up for the imbalance of all else.
Appeal PartonMapper::appeal_of_recoil(LegIndex leg) const {
    const LegSet outside = (topology_.all_legs() - legs_in_total_pt(topology_, met_)).without(leg);
    if (!met_.recoil || !topology_.directly_seen_legs().contains(outside & unknown_)) return {};
    const TotalPt& total = input_.total_pt;
    const Momentum rest = Momentum{0, total.x + total.extra_x, total.y + total.extra_y, 0} + expected_part(outside);
    const Real inverse_spread = 0.3 / square(total.usual_recoil);
    return
        [rest, inverse_spread](const Momentum& p) { return 1 / square(1 + (rest + p).pt_squared() * inverse_spread); };
}

Appeal PartonMapper::appeal_of(LegIndex leg) const {
    Appeal of_pt = legs_in_total_pt(topology_, met_).contains(leg) ? appeal_of_met(leg) : appeal_of_recoil(leg);
    if (topology_.legs[leg].fate != Topology::Leg::Fate::lost || topology_.legs[leg].decays()) return of_pt;
    return [of_pt, of_loss = appeal_of_loss(topology_.legs[leg])](const Momentum& p) {
        return of_loss(p) * (of_pt ? of_pt(p) : 1);
    };
}

}  // namespace hemera
