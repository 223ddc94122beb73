#include "physics/phasespace/merging_cuts.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "jit/ir/subroutine.hpp"

namespace hemera {

namespace {

/// The distance of a branching that no shower could have made. It passes every cut.
constexpr double impossible_branching = 1e10;
/// This floor keeps quotients finite at points that fail anyway.
constexpr double least_divisor = 1e-100;

/// A shower emits particles of the Standard Model only.
bool can_be_emitted(const FinalState::Leg& leg) {
    return is_in_standard_model(leg.pdg);
}

/// With two partons alone the recoil has no mass, so there is no energy fraction, and the scale is their pT.
bool is_dijet(const Cuts& cuts) {
    const FinalState& state = cuts.state();
    return state.outgoing().size() == 2 && merging_legs(cuts) == state.outgoing() &&
           (state.of_kind('j') | state.of_kind('b')) == state.outgoing();
}

/// pT^2 = (1 - z) Q^2 for an emission from the incoming parton `radiator`, where z is the ratio of the squared
/// partonic energies without and with the emission (Sjostrand and Skands, hep-ph/0408302).
Real initial_state_pt(const Momentum& radiator, const Momentum& recoiler, const Momentum& emitted) {
    const Real virtuality = -(radiator - emitted).mass_squared();
    const Momentum total = radiator + recoiler;
    const Real z = (total - emitted).mass_squared() / max(total.mass_squared(), least_divisor);
    return sqrt(max((1 - z) * virtuality, 0));
}

/// The squared masses of the particles before and after a final-state branching.
struct BranchingMasses {
    Real parent;
    Real radiator;
    Real emitted;
};

/// pT^2 = z (1 - z) (Q^2 - m^2), where z is the radiator's share of the pair's energy in the dipole's rest frame. For
/// massive products, z is stretched to the range from 0 to 1.
Real final_state_pt(const Momentum& radiator, const Momentum& emitted, const Momentum& recoiler,
                    const BranchingMasses& masses) {
    const Momentum pair = radiator + emitted;
    const Momentum dipole = pair + recoiler;
    const Real virtuality = max(pair.mass_squared(), least_divisor);
    const Real share = dipole.dot(radiator) / max(dipole.dot(pair), least_divisor);
    const Real root =
        sqrt(max(square(virtuality - masses.radiator - masses.emitted) - 4 * masses.radiator * masses.emitted, 0));
    const Real least_share = (virtuality - root + masses.radiator - masses.emitted) / (2 * virtuality);
    const Real z = (share - least_share) * virtuality / max(root, least_divisor);
    // A massive particle can take more than half of the dipole's energy, which a shower does not allow for.
    const auto is_too_hard = [&](const Momentum& p) { return 2 * dipole.dot(p) > dipole.mass_squared() * (1 + 1e-9); };
    return select(is_too_hard(radiator) || is_too_hard(recoiler), impossible_branching,
                  sqrt(max(z * (1 - z) * (virtuality - masses.parent), 0)));
}

/// An incoming recoiler enters with the momentum that it had before the branching.
Real final_state_pt_with_beam(const Momentum& radiator, const Momentum& emitted, const Momentum& beam,
                              const BranchingMasses& masses) {
    const Momentum pair = radiator + emitted;
    const Real excess = pair.mass_squared() - masses.parent;
    const Real fraction = 1 - 2 * excess / max(2 * beam.dot(pair) + beam.mass_squared(), least_divisor);
    return select(fraction < 0, impossible_branching,
                  final_state_pt(radiator, emitted, beam * max(fraction, 0), masses));
}

BranchingMasses masses_of_branching(const FinalState::Leg& radiator, const FinalState::Leg& emitted) {
    const Real radiator_squared = parameter(radiator.mass * radiator.mass);
    return {.parent = std::abs(radiator.pdg) == std::abs(emitted.pdg) ? Real(0) : radiator_squared,
            .radiator = radiator_squared,
            .emitted = parameter(emitted.mass * emitted.mass)};
}

}  // namespace

LegSet merging_legs(const Cuts& cuts) {
    const FinalState& state = cuts.state();
    const CutSettings& settings = cuts.settings();
    LegSet legs;
    for (const LegIndex leg : state.outgoing()) {
        const FinalState::Leg& particle = state.legs[leg];
        if ((settings.cut_decays || !particle.from_decay) &&
            std::ranges::count(settings.pdgs_for_merging_cut, std::abs(particle.pdg)) > 0)
            legs.insert(leg);
    }
    return legs.overlaps(state.of_kind('j') | state.of_kind('b')) ? legs : LegSet();
}

Reals durham_distances(const Cuts& cuts, const Momenta& momenta) {
    const LegSet legs = merging_legs(cuts);
    Reals distances;
    if (!cuts.settings().has_hadron_beams) {
        for (const auto [a, b] : pairs_among(legs)) {
            const Real sizes = max(momentum_size(momenta[a]) * momentum_size(momenta[b]), least_divisor);
            const Real opening = max(1 - momenta[a].spatial_dot(momenta[b]) / sizes, 0);
            distances.push_back(min(momenta[a].e, momenta[b].e) * sqrt(2 * opening));
        }
        return distances;
    }
    for (const LegIndex leg : legs) distances.push_back(transverse_momentum(momenta[leg]));
    const Real inverse_radius = parameter(1 / cuts.settings().shape("dparameter"));
    for (const auto [a, b] : pairs_among(legs)) {
        const Real softer = min(transverse_momentum(momenta[a]), transverse_momentum(momenta[b]));
        distances.push_back(softer * delta_r(momenta[a], momenta[b]) * inverse_radius);
    }
    return distances;
}

Reals lund_distances(const Cuts& cuts, const Momenta& momenta) {
    const FinalState& state = cuts.state();
    const LegSet legs = merging_legs(cuts);
    const LegSet beams = cuts.settings().has_hadron_beams ? LegSet::below(2) : LegSet();
    if (is_dijet(cuts)) return beams.empty() ? Reals() : Reals{transverse_momentum(momenta.back())};
    Subroutine with_final_recoiler(final_state_pt);
    Subroutine with_incoming_recoiler(final_state_pt_with_beam);
    Reals distances;
    for (const LegIndex emitted : legs) {
        if (!can_be_emitted(state.legs[emitted])) continue;
        for (const LegIndex beam : beams)
            distances.push_back(
                initial_state_pt(momenta[beam], momenta[beams.without(beam).first()], momenta[emitted]));
        for (const LegIndex radiator : legs.without(emitted)) {
            const BranchingMasses masses = masses_of_branching(state.legs[radiator], state.legs[emitted]);
            for (const LegIndex recoiler : beams | legs.without(emitted).without(radiator)) {
                auto& pt_of = beams.contains(recoiler) ? with_incoming_recoiler : with_final_recoiler;
                distances.push_back(pt_of(momenta[radiator], momenta[emitted], momenta[recoiler], masses));
            }
        }
    }
    return distances;
}

// For a massless parton, the lesser of the two beams' evolution pT lies between pT and sqrt(2) pT.
double least_pt_from_merging(const Cuts& cuts, LegIndex leg) {
    const CutSettings& settings = cuts.settings();
    const double durham = settings.limit("ktdurham");
    const double lund = settings.limit("ptlund");
    if (durham + lund == 0 || !settings.has_hadron_beams || !merging_legs(cuts).contains(leg)) return 0;
    if (is_dijet(cuts)) return std::max(durham, lund);
    const FinalState::Leg& particle = cuts.state().legs[leg];
    return std::max(durham, particle.mass == 0 && can_be_emitted(particle) ? lund / std::numbers::sqrt2 : 0);
}

// Durham's kT is at most twice the energy of the softer particle.
double least_energy_from_merging(const Cuts& cuts, LegIndex leg) {
    const double durham = cuts.settings().limit("ktdurham");
    if (durham == 0) return 0;
    const LegSet legs = merging_legs(cuts);
    return legs.size() > 1 && legs.contains(leg) ? durham / 2 : 0;
}

// With hadron beams 2 p_a.p_b is at least (2 pT sin(dR / 2))^2 for the lesser pT, which is smallest where that pT is
// at the cut. A massless pair has at least twice its evolution pT as its mass. If no beam can take its recoil, the pair
// is so heavy that the limit on each pT still gives half of that.
double least_product_from_merging(const Cuts& cuts, LegIndex a, LegIndex b) {
    const CutSettings& settings = cuts.settings();
    const double durham = settings.limit("ktdurham");
    const double lund = settings.limit("ptlund");
    if (durham + lund == 0) return 0;
    const LegSet legs = merging_legs(cuts);
    if (!legs.contains(LegSet::of(a).with(b))) return 0;
    const auto is_light = [&](LegIndex leg) {
        return cuts.state().legs[leg].mass == 0 && can_be_emitted(cuts.state().legs[leg]);
    };
    const bool are_light = is_light(a) && is_light(b);
    if (!settings.has_hadron_beams) return are_light ? std::pow(std::max(durham, legs.size() > 2 ? lund : 0), 2) : 0;
    const double chord = 2 * std::sin(std::min(settings.shape("dparameter"), std::numbers::pi) / 2);
    return std::pow(std::max(durham * chord, are_light ? lund : 0), 2);
}

}  // namespace hemera
