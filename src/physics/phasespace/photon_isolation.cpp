#include "physics/phasespace/photon_isolation.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace hemera {

namespace {

/// The hadronic and the electromagnetic legs from which a photon is isolated.
std::array<LegSet, 2> neighbours_of(const Cuts& cuts, LegIndex photon) {
    const FinalState& state = cuts.state();
    return {state.of_kind('j'),
            cuts.settings().isoem ? (state.of_kind('l') | state.of_kind('a')).without(photon) : LegSet()};
}

/// The allowed pT grows with the distance, so it is enough to test it at the distance of each neighbour.
Mask is_isolated_from(const Momenta& neighbours, const Momentum& photon, const CutSettings& settings, bool is_smooth) {
    const double radius = settings.shape("r0gamma");
    const double exponent = std::abs(settings.shape("xn"));
    Reals distances;
    for (const Momentum& p : neighbours)
        distances.push_back(
            sqrt(square(pseudorapidity(p) - pseudorapidity(photon)) + square(azimuthal_distance(p, photon))));
    Mask passes(true);
    for (const Real& distance : distances) {
        Real inside = 0;
        for (std::size_t i = 0; i < neighbours.size(); ++i)
            inside += select(distances[i] <= distance, transverse_momentum(neighbours[i]), 0);
        const Real opening = max(square(sin(distance / 2) * parameter(1 / std::sin(radius / 2))), 1e-100);
        const Real allowed =
            parameter(settings.shape("epsgamma")) * transverse_momentum(photon) * pow(opening, parameter(exponent));
        const Mask is_soft = is_smooth || exponent == 0 ? inside <= allowed : Mask(false);
        passes = passes && (distance > parameter(radius) || is_soft);
    }
    return passes;
}

}  // namespace

Mask has_isolated_photons(const Cuts& cuts, const Momenta& momenta) {
    Mask passes(true);
    if (cuts.settings().limit("ptgmin") == 0) return passes;
    const Momentum total = sum_of(momenta, cuts.state().outgoing());
    Momenta partonic;
    for (const Momentum& p : momenta) partonic.push_back(in_partonic_frame(p, total));
    for (const LegIndex photon : cuts.state().of_kind('a')) {
        const auto [hadronic, electromagnetic] = neighbours_of(cuts, photon);
        passes = passes &&
                 is_isolated_from(momenta_among(partonic, hadronic), partonic[photon], cuts.settings(), true) &&
                 is_isolated_from(momenta_among(partonic, electromagnetic), partonic[photon], cuts.settings(), false);
    }
    return passes;
}

bool isolation_separates(const Cuts& cuts, LegSet legs) {
    if (cuts.settings().limit("ptgmin") == 0 || cuts.settings().shape("xn") == 0) return false;
    return std::ranges::any_of(legs & cuts.state().of_kind('a'), [&](LegIndex photon) {
        const auto [hadronic, electromagnetic] = neighbours_of(cuts, photon);
        return legs.overlaps(hadronic | electromagnetic);
    });
}

// For massless particles 2 p_a.p_b is at least 2 pT_a pT_b (1 - cos r), with the least r that the isolation allows.
// That grows with both pT if xn is at least 1.
double least_product_from_isolation(const Cuts& cuts, LegIndex a, LegIndex b) {
    if (!isolation_separates(cuts, LegSet::of(a).with(b))) return 0;
    const CutSettings& settings = cuts.settings();
    const double exponent = std::abs(settings.shape("xn"));
    const std::vector<FinalState::Leg>& legs = cuts.state().legs;
    if (exponent < 1 || legs[a].mass + legs[b].mass > 0) return 0;
    const double of_photon = cuts.least_pt(legs[a].kind == 'a' ? a : b);
    const double of_other = cuts.least_pt(legs[a].kind == 'a' ? b : a);
    const double allowed = settings.shape("epsgamma") * of_photon;
    const bool has_jet = legs[a].kind == 'j' || legs[b].kind == 'j';
    const double part_of_cone = has_jet && of_other < allowed ? std::pow(of_other / allowed, 1 / exponent) : 1;
    return 2 * of_photon * of_other * (1 - std::cos(settings.shape("r0gamma"))) * part_of_cone;
}

}  // namespace hemera
