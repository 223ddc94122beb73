#include "jobs/mem/variables.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "core/support/error.hpp"
#include "core/support/interrupt.hpp"

namespace hemera {

namespace {

constexpr std::size_t max_search_states = 1'000'000;

/// The cost of a narrow factor that no variable follows. The points spread over about `usual_range`, relative to the
/// central value, and only those within the factor's width count.
double cost_of_missing(double relative_width) {
    constexpr double usual_range = 0.4;
    return std::log(1 + usual_range / relative_width);
}

/// Finds the cheapest sequences of steps that make all momenta, by dynamic programming over which legs are known.
class VariableSearch {
  public:
    /// The search keeps the `count` best choices. If `off_shell` lists any peaks, a choice must use the total pT.
    VariableSearch(const Topology& topology, const MetModel& met, std::size_t count, std::vector<LegSet> off_shell = {})
        : topology_(topology),
          count_(count),
          seen_(topology.with_fate(Topology::Leg::Fate::seen)),
          decayed_(topology.decayed_legs()),
          in_total_(legs_in_total_pt(topology, met)),
          met_(met),
          off_shell_(std::move(off_shell)) {}

    std::vector<IntegrationVariables> run() {
        return best_from({.unknown = topology_.all_legs() - topology_.legs_of_exact_energy(),
                          .of_known_parent = {},
                          .has_used_total = false});
    }

  private:
    struct State {
        LegSet unknown;
        /// These unknown legs are the daughters of a resonance that has its momentum already, so their sum is known.
        LegSet of_known_parent;
        bool has_used_total;

        auto operator<=>(const State&) const = default;
    };

    /// The best ways to finish from a state. A peak's cost goes to the step that fixes its mass without following it.
    const std::vector<IntegrationVariables>& best_from(const State& state) {
        if (const auto known = best_.find(state); known != best_.end()) return known->second;
        throw_if_interrupted();
        if (best_.size() > max_search_states)
            throw InputError("too many particles are uncertain. Measure some exactly, or decay fewer.");
        std::vector<IntegrationVariables> found;
        if (state.unknown.empty() &&
            (state.has_used_total || in_total_.empty() || (met_.has_covariance && off_shell_.empty())))
            found.push_back({{}, state.has_used_total || in_total_.empty() ? 0 : cost_of_missing_met()});
        for (const MappingStep& step : steps_from(state)) {
            const State next = after(state, step);
            const double cost = own_cost(step) + cost_of_fixed_peaks(state, step, next);
            if (std::isinf(cost)) continue;
            for (IntegrationVariables rest : best_from(next)) {
                rest.steps.insert(rest.steps.begin(), step);
                rest.cost += cost;
                found.push_back(std::move(rest));
            }
        }
        return best_[state] = cheapest(std::move(found));
    }

    /// Keeps the `count_` cheapest choices. The same steps in another order count as the same choice.
    std::vector<IntegrationVariables> cheapest(std::vector<IntegrationVariables> all) const {
        std::ranges::stable_sort(all, {}, [](const IntegrationVariables& v) { return std::llround(v.cost * 1e6); });
        std::set<std::set<MappingStep>> seen;
        std::vector<IntegrationVariables> kept;
        for (IntegrationVariables& variables : all) {
            if (kept.size() < count_ && seen.emplace(variables.steps.begin(), variables.steps.end()).second)
                kept.push_back(std::move(variables));
        }
        return kept;
    }

    std::vector<MappingStep> steps_from(const State& state) const {
        std::vector<MappingStep> steps;
        for (const LegIndex leg : state.unknown) add_steps_of_leg(state, LegSet::of(leg), steps);
        for (const Peak& peak : topology_.peaks) {
            if (peak.legs.size() == 2 && (state.unknown & decayed_).contains(peak.legs) &&
                !peak.legs.overlaps(state.of_known_parent))
                steps.push_back({MappingStep::Kind::tau_pair, peak.legs, {peak.legs}});
        }
        const LegSet open = state.unknown & in_total_;
        if (state.has_used_total || open.empty()) return steps;
        if (seen_.contains(open)) {
            // A final state of only two legs is back to back, so its total pT gives one equation and not two.
            if (open.size() == 2 && topology_.legs.size() > 2 && !open.overlaps(decayed_))
                steps.push_back({MappingStep::Kind::energies_from_pt, open});
            return steps;
        }
        const auto add_from_pt = [&](LegSet legs) {
            steps.push_back({MappingStep::Kind::momentum_from_pt, legs});
            for (const Peak& outer : topology_.peaks) {
                if (outer.legs != legs && outer.legs.contains(legs) && (outer.legs & state.unknown) == open)
                    steps.push_back({MappingStep::Kind::momentum_from_pt, legs, {outer.legs}});
            }
        };
        if (open.is_single()) {
            add_from_pt(open);
        } else {
            for (const Peak& peak : topology_.peaks) {
                if ((peak.legs & state.unknown) == open) add_from_pt(peak.legs);
            }
        }
        return steps;
    }

    void add_steps_of_leg(const State& state, LegSet leg, std::vector<MappingStep>& steps) const {
        const LegSet others = state.of_known_parent.overlaps(leg) ? state.of_known_parent - leg : LegSet();
        // The last daughter takes the rest of its parent's momentum, which only an unseen leg can do.
        if (!others.empty() && seen_.contains(others)) return;
        std::vector<LegSet> masses;
        for (const Peak& peak : topology_.peaks) {
            const LegSet open = peak.legs & state.unknown;
            if (!open.empty() && (open == leg || open == others)) masses.push_back(peak.legs);
        }
        std::vector<std::vector<LegSet>> choices(1);
        if (others.is_single()) choices[0].push_back(others);
        const std::size_t most = leg.overlaps(seen_) ? 1 : 2;
        for (const LegSet mass : masses) {
            for (std::size_t i = 0, count = choices.size(); i < count; ++i) {
                if (choices[i].size() == most) continue;
                choices.push_back(choices[i]);
                choices.back().push_back(mass);
            }
        }
        for (std::vector<LegSet>& chosen : choices) {
            const MappingStep::Kind kind = most == 2 ? MappingStep::Kind::momentum_from_masses
                                                     : (chosen.empty() ? MappingStep::Kind::energy_from_transfer
                                                                       : MappingStep::Kind::energy_from_mass);
            steps.push_back({kind, leg, std::move(chosen)});
        }
    }

    static State after(State state, const MappingStep& step) {
        state.has_used_total |= step.uses_total_pt();
        if (step.kind == MappingStep::Kind::momentum_from_pt && !step.legs.is_single()) {
            state.of_known_parent = step.legs & state.unknown;
            return state;
        }
        state.unknown -= step.legs;
        state.of_known_parent -= step.legs;
        if (state.of_known_parent.is_single()) state.unknown -= std::exchange(state.of_known_parent, LegSet());
        return state;
    }

    double own_cost(const MappingStep& step) const {
        constexpr double per_free_variable = 0.4;
        if (decayed_.contains(step.legs)) return per_free_variable;
        switch (step.kind) {
            case MappingStep::Kind::energy_from_transfer: return 0;
            case MappingStep::Kind::momentum_from_masses:
                return per_free_variable * static_cast<double>(3 - step.masses.size());
            case MappingStep::Kind::momentum_from_pt:
                return step.masses.empty() ? per_free_variable : cost_of_double_root(step.masses[0]);
            default: break;
        }
        double cost = 0;
        for (const LegIndex leg : step.legs) {
            const Topology::Leg& solved = topology_.legs[leg];
            // A slow particle may have a second solution, which an exact mass would miss.
            cost += cost_of_missing(solved.transfer->resolution()) + solved.mass() / 50;
        }
        return cost;
    }

    /// Where the two rapidities that give a mass merge, the Jacobian diverges. Only the width keeps it finite.
    double cost_of_double_root(LegSet legs) const {
        const Peak& peak = topology_.peak_of(legs);
        return peak.is_narrow ? 4 : 0.3 + 0.5 * std::log(1 + 0.005 / peak.relative_width());
    }

    /// The cost of leaving MET to the grid. It compares MET's resolution with `spread`, which is the typical scatter in
    /// GeV of the total pT that the other variables give.
    double cost_of_missing_met() const {
        const double spread = topology_.directly_seen_legs() == topology_.all_legs() ? 12 : 25;
        const auto [xx, xy, yy] = met_.covariance.value_or(std::array{400.0, 0.0, 400.0});
        return 2 * std::log(1 + spread / std::pow(xx * yy - xy * xy, 0.25));
    }

    double cost_of_fixed_peaks(const State& before, const MappingStep& step, const State& next) const {
        const auto is_fixed = [](const Peak& peak, const State& state) {
            const LegSet open = peak.legs & state.unknown;
            return open.empty() || open == state.of_known_parent;
        };
        double cost = 0;
        for (const Peak& peak : topology_.peaks) {
            if (is_fixed(peak, before) || !is_fixed(peak, next) || step.follows(peak)) continue;
            if (peak.is_narrow) return INFINITY;
            // A peak that is known to be off shell costs nothing. Among several, any one may still be on shell.
            if (off_shell_ == std::vector{peak.legs}) continue;
            cost += cost_of_missing(peak.relative_width()) * (peak.is_optional || peak.is_forced_off_shell ? 0.7 : 1);
        }
        return cost;
    }

    const Topology& topology_;
    std::size_t count_;
    LegSet seen_;
    LegSet decayed_;
    LegSet in_total_;
    const MetModel& met_;
    std::vector<LegSet> off_shell_;
    std::map<State, std::vector<IntegrationVariables>> best_;
};

}  // namespace

bool MappingStep::follows(const Peak& peak) const {
    return (kind == Kind::momentum_from_pt && legs == peak.legs) || std::ranges::count(masses, peak.legs) > 0;
}

bool IntegrationVariables::uses_total_pt() const {
    return std::ranges::any_of(steps, &MappingStep::uses_total_pt);
}

bool IntegrationVariables::follows(const Peak& peak) const {
    return std::ranges::any_of(steps, [&](const MappingStep& step) { return step.follows(peak); });
}

LegSet legs_in_total_pt(const Topology& topology, const MetModel& met) {
    // If all legs are exact, an exact total pT would be a delta function with nothing to integrate over.
    if (!met.has_covariance && topology.exact_legs() == topology.all_legs()) return {};
    const LegSet counted =
        topology.all_legs() - (met.includes_lost ? LegSet() : topology.with_fate(Topology::Leg::Fate::lost));
    return met.kind == MetModel::Kind::invisible ? counted - topology.directly_seen_legs() : counted;
}

std::optional<IntegrationVariables> choose_off_shell_variables(const Topology& topology, const MetModel& met,
                                                               const std::vector<LegSet>& peaks) {
    std::vector<IntegrationVariables> found = VariableSearch(topology, met, 1, peaks).run();
    return found.empty() ? std::nullopt : std::optional(std::move(found[0]));
}

std::vector<IntegrationVariables> choose_variables(const Topology& topology, const MetModel& met, std::size_t count) {
    std::vector<IntegrationVariables> found = VariableSearch(topology, met, count).run();
    const bool has_narrow = std::ranges::any_of(topology.peaks, &Peak::is_narrow);
    const auto is_fixed_by_measurement = [&](const Peak& peak) {
        return peak.is_narrow && topology.legs_of_exact_energy().contains(peak.legs);
    };
    if (!found.empty() && std::ranges::none_of(topology.peaks, is_fixed_by_measurement)) return found;
    throw InputError(
        "no variables of the final state {} meet all its exact conditions. Give [met] a covariance{}, or give more "
        "objects a transfer function.",
        topology.names(topology.all_legs()), has_narrow ? ", or make fewer resonances narrow" : "");
}

}  // namespace hemera
