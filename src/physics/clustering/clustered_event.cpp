#include "physics/clustering/clustered_event.hpp"

namespace hemera {

ClusteredEvent::ClusteredEvent(const ClusterObjects& objects, const Guide& guide, const jit::Table& mergers)
    : kinds_(objects.kinds), history_(cluster_freely(objects, guide, mergers)), roles_(jet_roles(history_, kinds_)) {
    const ClusterHistory guided = cluster_along(objects, guide);
    const JetRoles guided_roles = jet_roles(guided, kinds_);
    const Mask agrees = equal(roles_.count(), guided_roles.count());
    if (!agrees.is(true)) {
        history_ = select_value(agrees, history_, guided);
        roles_ = select_value(agrees, roles_, guided_roles);
    }
    settle_beam_scales();
}

/// A coloured pair in the s-channel, such as t t~, has its mean transverse mass as the scale of the core. No beam's
/// partons end at a lower scale than that of its first vertex.
void ClusteredEvent::settle_beam_scales() {
    constexpr double least_pair_scale = 4;
    const auto core = static_cast<double>(history_.steps.size());
    std::array<BeamLine, 2>& beams = roles_.beams;
    const Mask is_pair = history_.core.pair_scale > least_pair_scale && equal(beams[0].last_of_partons.step, core) &&
                         equal(beams[1].last_of_partons.step, core);
    const auto for_each_vertex = [&](const auto& change) {
        for (BeamLine& line : beams) {
            for (BeamVertex* vertex : {&line.first, &line.last_of_partons, &line.last_of_colour}) change(*vertex);
        }
    };
    for_each_vertex([&](BeamVertex& vertex) {
        vertex.scale = select(is_pair && equal(vertex.step, core), history_.core.pair_scale, vertex.scale);
    });
    for (const BeamLine& line : beams) {
        const BeamVertex raised{line.last_of_partons.step, max(line.last_of_partons.scale, line.first.scale)};
        for_each_vertex(
            [&](BeamVertex& vertex) { vertex = select_value(equal(vertex.step, raised.step), raised, vertex); });
    }
}

Real ClusteredEvent::softest_jet() const {
    Real softest = unlimited;
    for (const ClusterStep& step : history_.steps) {
        for (std::size_t object = 2; object < kinds_.size(); ++object) {
            const double bit = LegSet::of(LegIndex(object)).bits();
            const Mask takes_part = equal(step.earlier.objects, bit) || equal(step.later.objects, bit);
            softest = select(takes_part && roles_.is_jet[object] > 0, min(softest, step.scale), softest);
        }
    }
    return sqrt(softest);
}

Real ClusteredEvent::mean_of(std::size_t side) const {
    return sqrt(roles_.beams[side].last_of_partons.scale * roles_.beams[side].last_of_colour.scale);
}

Real ClusteredEvent::renormalisation_scale() const {
    const Real of_one = select(is_coloured(0), mean_of(0), select(is_coloured(1), mean_of(1), history_.core.scale));
    return sqrt(select(is_coloured(0) && is_coloured(1), sqrt(mean_of(0) * mean_of(1)), of_one));
}

std::array<Real, 2> ClusteredEvent::factorisation_scales() const {
    const Mask colour_passes_through = equal(roles_.beams[0].last_of_colour.step, roles_.beams[1].last_of_colour.step);
    const auto of_side = [&](std::size_t side) {
        const Real if_coloured = select(colour_passes_through, max(mean_of(0), mean_of(1)), mean_of(side));
        const Real otherwise = select(is_coloured(1 - side), roles_.beams[side].first.scale, history_.core.scale);
        return sqrt(select(is_coloured(side), if_coloured, otherwise));
    };
    return {of_side(0), of_side(1)};
}

Reals ClusteredEvent::emission_scales() const {
    Real no_jets = 0;
    for (std::size_t object = 2; object < kinds_.size(); ++object) {
        const Mask is_no_jet = kinds_[object].is_jet() && equal(roles_.is_jet[object], 0);
        no_jets += select(is_no_jet, LegSet::of(LegIndex(object)).bits(), 0);
    }
    const auto is_radiation = [&](const ClusterLine& line) {
        return line.has_only_partons > 0 && equal(to_real(to_integer(line.objects) & to_integer(no_jets)), 0);
    };
    Reals scales;
    for (const ClusterStep& step : history_.steps) {
        const Mask is_strong =
            step.merged.kind.is_coloured() && step.earlier.kind.is_coloured() && step.later.kind.is_coloured();
        const Mask in_final_state = is_strong && (is_radiation(step.earlier) || is_radiation(step.later));
        const Mask radiates =
            (step.is_final_state() && in_final_state) || (!step.is_final_state() && is_radiation(step.merged));
        scales.push_back(select(radiates, sqrt(step.scale), 0));
    }
    return scales;
}

Real ClusteredEvent::first_emission(std::size_t side) const {
    const BeamLine& line = roles_.beams[side];
    return select(is_coloured(1 - side) && line.first.step < line.last_of_partons.step, sqrt(line.first.scale),
                  unlimited);
}

Real ClusteredEvent::only_vertex(std::size_t side) const {
    const BeamLine& line = roles_.beams[side];
    return select(is_coloured(1 - side) && equal(line.first.step, line.last_of_partons.step), sqrt(line.first.scale),
                  unlimited);
}

std::vector<PdfStep> ClusteredEvent::pdf_steps() const {
    std::vector<PdfStep> factors;
    if (history_.steps.empty()) return factors;
    std::array<Real, 2> fractions{1, 1};
    std::array reached{first_emission(0), first_emission(1)};
    const auto at_vertex = [&](std::size_t side, Mask applies, double number, const ClusterLine& line, Real scale) {
        const Real last = roles_.beams[side].last_of_partons.step;
        const Real own = select(number < last, scale, unlimited);
        const Real before = reached[side];
        reached[side] = select(applies && number <= last, max(before, own), before);
        const Real flavour = select(line.kind.is(LineKind::gluon), 0, line.flavour);
        return PdfStep{static_cast<double>(side), flavour, fractions[side], before, reached[side]};
    };
    double number = 0;
    for (const ClusterStep& step : history_.steps) {
        std::array<PdfStep, 2> sides;
        for (const std::size_t side : {0, 1}) {
            fractions[side] *= select(step.is_on_beam(side), step.energy_fraction, 1);
            if (number > 0)
                sides[side] = at_vertex(side, step.is_on_beam(side), number, step.earlier, sqrt(step.scale));
        }
        if (number++ > 0) factors.push_back(select_value(step.is_on_beam(0), sides[0], sides[1]));
    }
    for (const std::size_t side : {0, 1})
        factors.push_back(at_vertex(side, Mask(true), number, history_.core.beams[side], unlimited));
    return factors;
}

Reals ClusteredEvent::shower_scales() const {
    Reals scales(kinds_.size());
    for (const ClusterStep& step : history_.steps) {
        const Mask on_beam = step.earlier.kind.is_coloured() && step.merged.kind.is_coloured();
        const Mask radiates = (step.is_final_state() && radiates_jet(step)) || (!step.is_final_state() && on_beam);
        for (const ClusterLine& line : {step.earlier, step.later}) {
            Mask is_jet = radiates && line.has_only_jets > 0;
            for (const Real& leader : {line.leaders.first, line.leaders.second}) {
                is_jet = is_jet && roles_.has_jet(leader);
                for (std::size_t object = 2; object < scales.size(); ++object) {
                    Real& own = scales[object];
                    const Real changed = select(is_jet, max(own, sqrt(step.scale)), select(own > 0, own, unlimited));
                    own = select(equal(leader, static_cast<double>(object)), changed, own);
                }
            }
        }
    }
    for (Real& scale : scales) scale = select(scale > 0, scale, unlimited);
    return {scales.begin() + 2, scales.end()};
}

}  // namespace hemera
