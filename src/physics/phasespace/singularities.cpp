#include "physics/phasespace/singularities.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/ranges.h>

#include "physics/phasespace/photon_isolation.hpp"

namespace hemera {

namespace {

LegSet massive_among(LegSet legs, const FinalState& state) {
    LegSet found;
    for (const LegIndex leg : legs) {
        if (state.legs[leg].mass > 0) found.insert(leg);
    }
    return found;
}

LegSet massless_outgoing(LegSet legs, const FinalState& state) {
    return (legs & state.outgoing()) - massive_among(legs, state);
}

/// Looks for singular propagators. A propagator is singular if it can reach its pole together with all those between it
/// and its legs. A heavy propagator in between, as when a quark radiates a neutrino pair, leaves the limit finite.
///
/// Each propagator has legs on both sides. Its inner legs are those of its current, and its outer legs are all others,
/// which include leg 0.
class SingularityFinder {
  public:
    SingularityFinder(const Skeleton& rooted, const Cuts& cuts, Energy energy)
        : rooted_(rooted),
          cuts_(cuts),
          state_(cuts.state()),
          energy_(energy),
          inner_legs_reach_pole_(rooted.currents.size()),
          outer_lines_reach_poles_(rooted.currents.size()) {}

    std::vector<Singularity> run(Widths widths) && {
        for (const Current& current : rooted_.currents) look_for_decay(current, widths);
        for (const CurrentIndex index : CurrentIndex::below(rooted_.currents.size())) look_at_inner_legs(index);
        for (std::size_t i = rooted_.currents.size(); i-- > 0;) look_at_outer_legs(CurrentIndex(i));
        return {found_.begin(), found_.end()};
    }

  private:
    double propagator_mass(CurrentIndex index) const { return std::abs(rooted_.particle(index).mass); }
    double mass_of_first(LegSet legs) const { return state_.legs[legs.first()].mass; }

    /// An unstable incoming particle gives a t-channel pole inside the phase space.
    void look_for_decay(const Current& current, Widths widths) {
        if (current.kind != Current::Kind::propagator || !rooted_.is_t_channel(current.legs) ||
            rooted_.width(current, widths) > 0)
            return;
        const double mass = std::abs(rooted_.model->particle(current.pdg).mass);
        // On either side of a t-channel propagator, the first leg is the incoming one.
        for (const LegSet legs : {current.legs, rooted_.all_legs() - current.legs}) {
            if (mass_of_first(legs) > (mass + cuts_.least_mass(legs & state_.outgoing())) * (1 + 1e-12))
                found_.insert(Singularity{.legs = legs, .mass = mass, .decay_product = current.pdg});
        }
    }

    /// The current's inputs must have been looked at before.
    void look_at_inner_legs(CurrentIndex index) {
        const Current& current = rooted_.currents[index];
        const auto inputs_reach_poles = [&](const Fusion& fusion) {
            return std::ranges::all_of(fusion.inputs,
                                       [&](CurrentIndex input) { return inner_legs_reach_pole_[input]; });
        };
        inner_legs_reach_pole_[index] =
            current.kind == Current::Kind::external ||
            (current.kind == Current::Kind::propagator && std::ranges::any_of(current.fusions, inputs_reach_poles) &&
             examine_pole(current.legs, propagator_mass(index)));
    }

    /// The currents that have this one as an input must have been looked at before.
    void look_at_outer_legs(CurrentIndex index) {
        const Current& current = rooted_.currents[index];
        const bool can_radiate =
            current.kind == Current::Kind::propagator && (state_.incoming == 1 || rooted_.is_t_channel(current.legs));
        const bool reaches_pole = can_radiate && outer_lines_reach_poles_[index] &&
                                  examine_pole(rooted_.all_legs() - current.legs, propagator_mass(index));
        if (!reaches_pole && current.kind != Current::Kind::amputated) return;
        for (const Fusion& fusion : current.fusions) {
            for (const CurrentIndex input : fusion.inputs) {
                const auto is_no_obstacle = [&](CurrentIndex other) {
                    return other == input || inner_legs_reach_pole_[other];
                };
                if (std::ranges::all_of(fusion.inputs, is_no_obstacle)) outer_lines_reach_poles_[input] = true;
            }
        }
    }

    /// Returns whether a soft or collinear limit of these legs takes a propagator of that mass to its pole. A
    /// singularity is recorded if no named cut is in its way.
    bool examine_pole(LegSet legs, double mass) {
        const LegSet light = massless_outgoing(legs, state_);
        const LegSet heavy = massive_among(legs, state_);
        bool is_unprotected = false;
        if (mass > 0) {
            // A massive propagator reaches its pole where a particle of its own mass radiates soft ones.
            if (!heavy.is_single() || mass_of_first(heavy) != mass || (heavy | light) != legs) return false;
            is_unprotected = has_no_limit(light, &Cuts::least_energy);
        } else if (!heavy.empty()) {
            look_for_forward_scattering(legs);
            return false;
        } else if (state_.outgoing().contains(legs)) {
            is_unprotected = cuts_.least_mass(legs) == 0 && !isolation_separates(cuts_, legs) &&
                             !leaves_only_soft_fermion(legs) && !(legs == state_.outgoing() && energy_.is_fixed);
        } else {
            // Legs that are soft or along a beam together have no mass.
            is_unprotected = has_no_limit(light, &Cuts::least_pt) && cuts_.least_mass(light) == 0;
        }
        if (is_unprotected) found_.insert(Singularity{.legs = legs, .mass = mass, .fermions = fermions_among(light)});
        return true;
    }

    /// A massive particle that scatters forward takes a massless t-channel propagator to its pole. If the other beam
    /// turns into something heavier, t stops just short of zero. PDFs suppress that, so only a fixed energy resolves
    /// it.
    void look_for_forward_scattering(LegSet legs) {
        const auto is_pair_of_equal_mass = [&](LegSet pair) {
            return pair.size() == 2 && mass_of_first(pair) == mass_of_first(pair.without(pair.first()));
        };
        const bool is_elastic = !state_.outgoing().contains(legs) && is_pair_of_equal_mass(legs);
        const bool is_resolved = energy_.is_fixed || is_pair_of_equal_mass(rooted_.all_legs() - legs);
        if (is_elastic && is_resolved && has_no_limit(legs & state_.outgoing(), &Cuts::least_pt))
            found_.insert(Singularity{.legs = legs});
    }

    /// Whether the cuts keep a pair apart and one of the two hard, and the other is a fermion, whose soft limit is
    /// finite.
    bool leaves_only_soft_fermion(LegSet legs) const {
        if (legs.size() != 2) return false;
        return std::ranges::any_of(fermions_among(legs), [&](LegIndex fermion) {
            const LegIndex other = legs.without(fermion).first();
            return cuts_.least_delta_r(fermion, other) > 0 && cuts_.least_pt(other) > 0;
        });
    }

    bool has_no_limit(LegSet legs, double (Cuts::*least)(LegIndex) const) const {
        return std::ranges::all_of(legs, [&](LegIndex leg) { return (cuts_.*least)(leg) == 0; });
    }

    LegSet fermions_among(LegSet legs) const {
        LegSet found;
        for (const LegIndex leg : legs) {
            if (rooted_.leg_particle(leg).is_fermion()) found.insert(leg);
        }
        return found;
    }

    const Skeleton& rooted_;
    const Cuts& cuts_;
    const FinalState& state_;
    Energy energy_;
    /// For each current, this says whether its own legs can take it to its pole. That is true of an external leg.
    std::vector<bool> inner_legs_reach_pole_;
    /// For each current, this says whether all propagators on its outer side can be at their poles in some diagram.
    std::vector<bool> outer_lines_reach_poles_;
    std::set<Singularity> found_;
};

}  // namespace

Mask Singularity::is_reached(const Momenta& momenta, const FinalState& state, double resolution) const {
    const Momentum outgoing = sum_of(momenta, legs & state.outgoing());
    const Momentum incoming = sum_of(momenta, legs - state.outgoing());
    const Real denominator = (outgoing - incoming).mass_squared() - parameter(mass * mass);
    // A point just beyond the pole shows that the cuts leave it in.
    if (decay_product != 0) return denominator > 0 && denominator < 0.02 * incoming.mass_squared();
    // Next to an electron, a hard collinear photon makes the denominator tiny too, so the photon must also be soft.
    if (mass > 0) {
        const Real soft_energy = sum_of(momenta, massless_outgoing(legs, state)).e;
        return max(abs(denominator), 1e-6 * square(soft_energy)) < parameter(resolution);
    }
    // The denominator is proportional to a soft fermion's energy, so that energy is divided out. The term with 1e-15
    // is the denominator's rounding error.
    const Real energy = max(outgoing.e, incoming.e);
    Real softest = energy;
    for (const LegIndex leg : fermions) softest = min(softest, momenta[leg].e);
    return (abs(denominator) + 1e-15 * square(sum_of(momenta, state.outgoing()).e)) * energy <
           parameter(resolution) * softest;
}

std::string Singularity::description(const Model& model, const FinalState& state) const {
    if (decay_product != 0) {
        return fmt::format(
            "the incoming {} can decay, so the exchanged {} can be on shell in the t-channel. Cut that scattering "
            "angle away, with a cut on pT or rapidity",
            model.particle(state.legs[legs.first()].pdg).name, model.particle(std::abs(decay_product)).name);
    }
    const LegSet light = massless_outgoing(legs, state);
    if (light.empty()) {
        return fmt::format(
            "{} can scatter forward, to a pole or closer to one than double precision resolves. Add a cut on its pT",
            model.particle(state.legs[(legs & state.outgoing()).first()].pdg).name);
    }
    std::vector<std::string> names;
    std::string kinds;
    for (const LegIndex leg : light) {
        names.push_back(model.particle(state.legs[leg].pdg).name);
        kinds += state.legs[leg].kind;
    }
    std::ranges::sort(kinds);
    std::string limit = mass > 0 ? "soft" : "soft or along a beam";
    std::string cuts = fmt::format("pt{} = 20", kinds[0]);
    if (mass == 0 && state.outgoing().contains(legs)) {
        limit = "soft or collinear";
        cuts += fmt::format(" and dr{} = 0.4", kinds.substr(0, 2));
    }
    if (kinds.find_first_not_of("jbal") != std::string::npos) cuts = "a formula for the pT of each";
    if (state.legs[light.first()].from_decay) cuts += ", with cut_decays = true";
    return fmt::format("{} can be {}. Add cuts such as {}", fmt::join(names, " and "), limit, cuts);
}

std::vector<Singularity> unprotected_singularities(const Skeleton& rooted, const Cuts& cuts, Energy energy,
                                                   Widths widths) {
    return SingularityFinder(rooted, cuts, energy).run(widths);
}

const Particle* pole_without_width(const Skeleton& rooted, const Cuts& cuts, Energy energy, Widths widths) {
    // The rounding error of a squared mass grows with the partons' energy, which PDFs keep far below the greatest.
    const double least_pole_width = (energy.is_fixed ? 1e-13 : 1e-15) * energy.greatest * energy.greatest;
    for (const Current& current : rooted.currents) {
        const bool is_line = current.kind == Current::Kind::propagator || current.kind == Current::Kind::resonance;
        if (!is_line || rooted.is_t_channel(current.legs)) continue;
        const Particle& particle = rooted.model->particle(current.pdg);
        const double mass = std::abs(particle.mass);
        if (mass * rooted.width(current, widths) > least_pole_width) continue;
        if (current.kind == Current::Kind::resonance) return &particle;
        if (current.legs == cuts.state().outgoing() && energy.is_fixed) continue;
        if (mass > cuts.least_mass(current.legs) * (1 + 1e-12) &&
            mass < cuts.greatest_mass(current.legs, energy.greatest)) {
            return &particle;
        }
    }
    return nullptr;
}

}  // namespace hemera
