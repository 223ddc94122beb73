#include "physics/clustering/diagram_weights.hpp"

#include <cmath>
#include <utility>

namespace hemera {

namespace {

constexpr double relative_rounding = 1e-16;

bool is_exchanged_boson(const CubicDiagrams::Line& line) {
    return line.is_t_channel() && !line.objects.is_single() && line.particle != nullptr && !line.particle->is_fermion();
}

bool is_heavy_vector(const CubicDiagrams::Line& line) {
    return line.kind == LineKind::colourless && !line.is_t_channel() && line.particle != nullptr &&
           line.particle->spin == 3 && (!line.objects.is_single() || line.particle->mass != 0);
}

bool is_jet_line(const CubicDiagrams::Line& line) {
    return line.kind == LineKind::gluon || line.kind == LineKind::light_quark;
}

}  // namespace

/// The incoming particle counts with a minus sign.
Momentum DiagramWeights::sum_of(LegSet objects) const {
    Momentum sum;
    for (const LegIndex object : objects) sum += object == LegIndex(1) ? -momenta_[object] : momenta_[object];
    return sum;
}

Real DiagramWeights::virtuality(LegSet objects) {
    const auto [known, is_new] = virtualities_.try_emplace(objects);
    if (is_new) known->second = sum_of(objects).mass_squared();
    return known->second;
}

/// The distance of a line from its mass shell, which is 0 for an external one.
Real DiagramWeights::offset_of(const Line& line) {
    if (line.particle == nullptr || line.objects.is_single()) return 0;
    return virtuality(line.objects) - parameter(line.particle->mass * line.particle->mass);
}

Real DiagramWeights::of_line(const Line& line) {
    if (line.particle == nullptr) return 1;
    const double mass = line.particle->mass;
    const Real offset = abs(offset_of(line)) / s_ + relative_rounding;
    if (is_exchanged_boson(line)) return 1 / square(offset);
    if (line.is_t_channel() || mass == 0) return 1 / offset;
    const Real height = square(offset) + square(parameter(mass * line.particle->width) / s_);
    return abs(virtuality(line.objects)) / (s_ * height);
}

Real DiagramWeights::of_vertex(const Line& line, const Split& split) {
    return parameter(split.strength) * radiation_factor(line, split) * exchange_factor(line, split);
}

/// A heavy vector boson has a longitudinal part in a single diagram, which cancels the propagators of the fermion
/// or boson that radiates it. From an outgoing fermion, the radiation also nearly vanishes at its threshold.
Real DiagramWeights::radiation_factor(const Line& line, const Split& split) {
    constexpr double at_threshold = 0.1;
    const Line& first = diagrams_.lines[split.first];
    const Line& second = diagrams_.lines[split.second];
    const auto over_mass = [&](Real offset, const Line& boson) {
        return abs(offset) / max(virtuality(boson.objects), relative_rounding * s_);
    };
    if (is_heavy_vector(line) && is_heavy_vector(first) && is_heavy_vector(second))
        return (1 + over_mass(offset_of(line), first)) * (1 + over_mass(offset_of(line), second)) / 2;
    for (const auto& [radiated, other] : {std::pair(split.first, split.second), std::pair(split.second, split.first)}) {
        const Line& boson = diagrams_.lines[radiated];
        const Line& fermion = diagrams_.lines[other];
        if (!is_heavy_vector(boson) || fermion.particle == nullptr || !fermion.particle->is_fermion()) continue;
        const Real longitudinal = over_mass(offset_of(line) - offset_of(fermion), boson);
        if (line.is_t_channel()) return 1 + longitudinal * (1 + scalar_part(boson));
        return max(longitudinal - 1, at_threshold) + longitudinal * scalar_part(boson) * share_of_energy(fermion, line);
    }
    return 1;
}

/// The scalar part is the same whether the fermion radiates before or after it scatters. If it scatters off other
/// outgoing particles, only the share of energy that it keeps takes part in that.
Real DiagramWeights::share_of_energy(const Line& fermion, const Line& parent) const {
    if (parent.objects.size() + 2 == diagrams_.size()) return 1;
    return sum_of(fermion.objects).e / sum_of(parent.objects).e;
}

/// Off shell, a massive vector boson in the unitary gauge also has a scalar part. That couples to a Higgs boson and to
/// the masses of fermions. The result is relative to the longitudinal part.
Real DiagramWeights::scalar_part(const Line& boson) {
    constexpr double with_higgs_boson = 0.15;
    if (boson.splits.empty() || boson.particle->mass == 0) return 0;
    Real coupling = 0;
    for (const std::size_t product : {boson.splits[0].first, boson.splits[0].second}) {
        const Particle* particle = diagrams_.lines[product].particle;
        if (particle != nullptr && particle->spin == 1) coupling += with_higgs_boson;
        if (particle != nullptr && particle->is_fermion())
            coupling += parameter(particle->mass * particle->mass) / virtuality(boson.objects);
    }
    return coupling * square(offset_of(boson) * parameter(std::pow(boson.particle->mass, -2)));
}

/// A boson that is exchanged between the beams couples to the momentum fractions of the lines at its two ends.
Real DiagramWeights::exchange_factor(const Line& line, const Split& split) const {
    const auto fraction = [&](LegSet outgoing, std::size_t other_beam) {
        return abs(2 * sum_of(outgoing).dot(momenta_[other_beam]) / s_);
    };
    const LegSet outgoing = LegSet::below(diagrams_.size()) - LegSet::below(2);
    const Line& next = diagrams_.lines[split.first];
    return (is_exchanged_boson(next) ? fraction(line.objects & outgoing, 1) : 1) *
           (is_exchanged_boson(line) ? fraction(outgoing - next.objects, 0) : 1);
}

/// A jet's virtuality bounds the kT of its vertices from above. A jet that joins a beam or another single jet below the
/// cut fails, unless a softer parton changes the frame first.
Real DiagramWeights::chance_to_pass(const Line& line, const Split& split, double xqcut) {
    constexpr double least_chance = 1e-12;
    constexpr double if_soft = 0.02;
    if (xqcut == 0 || !is_jet_line(line)) return 1;
    const Real limit = parameter(xqcut * xqcut);
    const Real chance = line.particle == nullptr ? 1 : clamp(abs(virtuality(line.objects)) / limit, least_chance, 1);
    const Line& first = diagrams_.lines[split.first];
    const Line& second = diagrams_.lines[split.second];
    const bool is_root = line.objects.size() + 1 == diagrams_.size();
    if (!is_jet_line(first) || !is_jet_line(second) || !second.objects.is_single() ||
        !(is_root || first.objects.is_single()))
        return chance;
    const Real pt_squared = momenta_[split.second].pt_squared();
    if (line.is_t_channel()) return chance * select(pt_squared < limit, if_soft, 1);
    const Real other = momenta_[split.first].pt_squared();
    const Real distance = virtuality(line.objects) * sqrt(min(pt_squared, other) / max(pt_squared, other));
    return chance * select(distance < limit, if_soft, 1);
}

}  // namespace hemera
