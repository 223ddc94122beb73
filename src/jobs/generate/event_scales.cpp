#include "jobs/generate/event_scales.hpp"

#include <algorithm>
#include <cmath>

namespace hemera {

RecordedScales::RecordedScales(const Collider& collider, const CrossSection::Columns& columns,
                               std::span<const double> row)
    : collider_(collider), columns_(columns), row_(row), merged_(columns.scales.merged_shape) {
    std::size_t next = 0;
    jit::refill(merged_, [&] { return Real(value_of(columns.scales.merged[next++])); });
}

std::optional<double> RecordedScales::member_unit() const {
    return merged_.member_unit.empty() ? std::nullopt : std::optional(merged_.member_unit[0].constant());
}

double RecordedScales::of_record() const {
    const ColumnRange factorisation = columns_.scales.factorisation;
    if (factorisation.empty() || !collider_.radiates()) return value_of(columns_.scale);
    const auto of_side = [&](std::size_t side) {
        return collider_.sides[side].radiates() ? value_of(factorisation[side]) : 0;
    };
    return std::max(of_side(0), of_side(1));
}

double RecordedScales::momentum_fraction(std::size_t side) const {
    const double energy = value_of(columns_.momenta[0]) + value_of(columns_.momenta[4]);
    const double of_beams = std::pow(collider_.boost, value_of(columns_.orientation));
    return energy / collider_.sqrt_s * std::pow(value_of(columns_.exp_rapidity) / of_beams, side == 0 ? 1 : -1);
}

Event::Scales RecordedScales::all(const std::vector<int>& legs, const std::vector<LegSet>& objects) const {
    constexpr int gluon = 21;
    if (columns_.scales.factorisation.empty()) return {};
    Event::Scales scales{.renormalisation = value_of(columns_.scale)};
    for (const std::size_t side : {0, 1})
        scales.factorisation.at(beam_of(side)) = value_of(columns_.scales.factorisation[side]);
    for (const Real& scale : merged_.emissions) {
        if (!scale.is(0)) scales.emissions.push_back(scale.constant());
    }
    const auto add_ratio = [&](std::size_t side, int pdg, double fraction, Real numerator, Real denominator) {
        if (numerator.is(denominator.constant())) return;
        scales.pdf_ratios.push_back({beam_of(side), collider_.in_proton(pdg, beam_of(side)),
                                     fraction * momentum_fraction(side), numerator.constant(), denominator.constant()});
    };
    for (std::size_t side = 0; side < merged_.first_emissions.size(); ++side)
        add_ratio(side, legs[side], 1, merged_.first_emissions[side], ClusteredEvent::unlimited);
    for (const PdfStep& step : merged_.pdf_steps) {
        const auto source = static_cast<int>(step.flavour.constant());
        const int pdg = source == 0 ? gluon : (source > 0 ? 1 : -1) * legs[objects[std::abs(source) - 1].first()];
        add_ratio(step.side.is(0) ? 0 : 1, pdg, step.fraction.constant(), step.later_scale, step.earlier_scale);
    }
    return scales;
}

void RecordedScales::set_shower_scales(std::span<Event::Particle> legs, const std::vector<LegSet>& objects) const {
    for (std::size_t object = 2; const Real& scale : merged_.shower_scales) {
        const LegSet own = objects[object++];
        const double limit = collider_.energy.greatest;
        for (const LegIndex leg : own)
            legs[leg].shower_scale = own.is_single() ? std::min(scale.constant(), limit) : limit;
    }
}

}  // namespace hemera
