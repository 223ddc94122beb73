#include "physics/jets/amplitude_features.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "physics/jets/antenna_sum.hpp"
#include "physics/kinematics/two_body.hpp"

namespace hemera {

namespace {

class FeatureTracer {
  public:
    FeatureTracer(const Cuts& cuts, const JetTopology& topology, const Momenta& momenta)
        : model_(cuts.model()), state_(cuts.state()), topology_(topology), momenta_(momenta) {
        std::map<int, LegSet> by_flavour;
        for (const LegIndex leg : topology.jets) by_flavour[state_.legs[leg].pdg].insert(leg);
        for (const auto& [pdg, legs] : by_flavour) {
            identical_.push_back(legs);
            const Momenta sorted = sorted_by_falling_pt(momenta_among(momenta, legs));
            for (std::size_t i = 0; const LegIndex leg : legs) momenta_[leg] = sorted[i++];
        }
        for (const LegIndex leg : LegIndex::below(state_.incoming)) momenta_[leg] = -momenta[leg];
    }

    Reals trace(const std::vector<Denominator>& denominators) && {
        const ColouredParticles coloured = coloured_particles();
        if (coloured.quarks.size() == coloured.antiquarks.size()) add(antenna_sum(coloured));
        for (const auto [a, b] : pairs_among(all_legs())) add(pair_invariant(momenta_[a], momenta_[b]));
        add_propagators(denominators);
        add_gluon_numerators(coloured);
        add_decay_numerators(coloured);
        return std::move(features_);
    }

  private:
    LegSet all_legs() const { return LegSet::below(momenta_.size()); }

    void add(Real value) {
        if (!value.is_constant() && known_.insert(value.ref()).second) features_.push_back(log(value));
    }

    ColouredParticles coloured_particles() const {
        ColouredParticles coloured;
        const auto sort_in = [&](LegSet legs, int pdg) {
            const int colour = model_.particle(pdg).colour;
            const ColouredParticles::Particle particle{sum_of(momenta_, legs), std::abs(pdg)};
            if (colour == 3) coloured.quarks.push_back(particle);
            if (colour == -3) coloured.antiquarks.push_back(particle);
            if (colour == 8) coloured.gluons.push_back(particle);
        };
        for (const LegIndex leg : LegIndex::below(state_.incoming))
            sort_in(LegSet::of(leg), model_.particle(state_.legs[leg].pdg).anti);
        for (const LegIndex leg : topology_.jets) sort_in(LegSet::of(leg), state_.legs[leg].pdg);
        for (const Core& core : topology_.cores) {
            const auto parent = std::ranges::find(state_.resonances, core.legs, &FinalState::Resonance::legs);
            if (parent != state_.resonances.end()) sort_in(core.legs, parent->particle->pdg);
            if (core.legs.is_single()) sort_in(core.legs, state_.legs[core.legs.first()].pdg);
        }
        return coloured;
    }

    /// Replaces the identical jets among the legs by as many of the first ones.
    LegSet standard_form(LegSet legs) const {
        for (const LegSet alike : identical_) {
            std::size_t count = (legs & alike).size();
            legs -= alike;
            for (auto leg = alike.begin(); count > 0; --count) legs.insert(*leg++);
        }
        return legs;
    }

    /// Propagators that differ by an exchange of identical jets, or only by their particle, are summed.
    void add_propagators(const std::vector<Denominator>& denominators) {
        std::map<LegSet, std::set<jit::Ref>> seen;
        std::map<LegSet, Real> sums;
        for (const Denominator& line : denominators) {
            const LegSet rest = all_legs() - line.legs;
            const LegSet legs =
                std::pair(line.legs.size(), line.legs) < std::pair(rest.size(), rest) ? line.legs : rest;
            const Real offset = sum_of(momenta_, legs).mass_squared() - line.mass * line.mass;
            const Real size = line.width > 0 ? sqrt(square(offset) + std::pow(line.mass * line.width, 2))
                                             : max(abs(offset), kinematic_floor);
            if (line.width > 0) add(size);
            const LegSet key = std::min(standard_form(legs), standard_form(all_legs() - legs));
            if (seen[key].insert(size.ref()).second) sums[key] += 1 / size;
            if (legs.size() == 2 && line.width == 0 && seen[key].size() == 1) lone_pairs_.insert(sums[key].ref());
        }
        // A single propagator between two legs says no more than their invariant.
        for (const auto& [key, sum] : sums) {
            if (!lone_pairs_.contains(sum.ref())) add(sum);
        }
    }

    void add_gluon_numerators(const ColouredParticles& coloured) {
        std::vector<ColouredParticles::Particle> all = coloured.gluons;
        all.insert(all.end(), coloured.quarks.begin(), coloured.quarks.end());
        all.insert(all.end(), coloured.antiquarks.begin(), coloured.antiquarks.end());
        Real first_powers;
        Real fourth_powers;
        for (const auto [a, b] : pairs_among(LegSet::below(all.size()))) {
            const Real invariant = pair_invariant(all[a].momentum, all[b].momentum);
            first_powers += invariant;
            fourth_powers += square(square(invariant));
        }
        add(first_powers);
        add(fourth_powers);
        for (const auto& quark : coloured.quarks) {
            for (const auto& antiquark : coloured.antiquarks) {
                Real sum;
                for (const auto& gluon : coloured.gluons) {
                    const Real a = pair_invariant(quark.momentum, gluon.momentum);
                    const Real b = pair_invariant(antiquark.momentum, gluon.momentum);
                    sum += a * b * (square(a) + square(b));
                }
                add(sum);
            }
        }
    }

    /// A vector boson from a quark line gives s(q, l)^2 + s(qbar, lbar)^2, or the same with its products swapped.
    void add_decay_numerators(const ColouredParticles& coloured) {
        for (const Core& core : topology_.cores) {
            if (core.products.empty()) continue;
            const Momentum first = sum_of(momenta_, core.products[0].legs);
            const Momentum second = sum_of(momenta_, core.products[1].legs);
            Real total;
            for (const auto& quark : coloured.quarks) {
                for (const auto& antiquark : coloured.antiquarks) {
                    const auto numerator = [&](const Momentum& a, const Momentum& b) {
                        return square(pair_invariant(quark.momentum, a)) +
                               square(pair_invariant(antiquark.momentum, b));
                    };
                    add(numerator(first, second));
                    add(numerator(second, first));
                    total += numerator(first, second) + numerator(second, first);
                }
            }
            add(total);
        }
    }

    const Model& model_;
    const FinalState& state_;
    const JetTopology& topology_;
    /// All legs count as outgoing, and identical jets are in the order of falling pT.
    Momenta momenta_;
    std::vector<LegSet> identical_;
    std::set<jit::Ref> lone_pairs_;
    std::set<jit::Ref> known_;
    Reals features_;
};

}  // namespace

Reals amplitude_features(const Cuts& cuts, const JetTopology& topology, const std::vector<Denominator>& denominators,
                         const Momenta& momenta) {
    return FeatureTracer(cuts, topology, momenta).trace(denominators);
}

}  // namespace hemera
