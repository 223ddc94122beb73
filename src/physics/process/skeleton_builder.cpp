// Builds the currents of a Skeleton, from single legs up to the closures, one production or decay at a time.
#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <map>
#include <set>
#include <tuple>

#include "physics/process/skeleton.hpp"

namespace hemera {

namespace {

/// What a subdiagram has used up of its step's DiagramRules. Subdiagrams that differ in this go into separate currents.
struct Usage {
    int strong_power = 0;
    int weighted_order = 0;
    /// Bit i is set if the subdiagram has a particle of set i of DiagramRules::required in the s-channel.
    unsigned required_seen = 0;
    /// The power of each order in DiagramRules::orders.
    std::vector<int> orders{};

    bool operator==(const Usage&) const = default;

    void add(const Usage& other) {
        strong_power += other.strong_power;
        weighted_order += other.weighted_order;
        required_seen |= other.required_seen;
        for (std::size_t i = 0; i < other.orders.size(); ++i) orders[i] += other.orders[i];
    }
};

struct StepCurrent {
    CurrentIndex current;
    Usage usage;
    /// Model::leg_key() of the current's particle.
    std::uint64_t key;
};

/// A unit is a particle of one step: an external leg, or the resonance of a later decay. It is given by its currents,
/// of which a resonance has one for each power of g_s.
using Unit = std::vector<CurrentIndex>;
/// A set of units, in which bit i stands for unit i of the step.
using UnitSet = std::uint32_t;

constexpr UnitSet unit_bit(std::size_t unit) {
    return UnitSet{1} << unit;
}

/// Builds the currents of one production or decay.
class StepBuilder {
  public:
    /// `particles` counts the units and, in a decay, also their parent.
    StepBuilder(Skeleton& skeleton, const DiagramRules& rules, const std::vector<Unit>& units, std::size_t particles)
        : skeleton_(skeleton),
          model_(*skeleton.model),
          rules_(rules),
          particles_(static_cast<int>(particles)),
          all_(unit_bit(units.size()) - 1),
          entries_(all_ + 1) {
        for (std::size_t i = 0; i < units.size(); ++i) {
            for (const CurrentIndex current : units[i]) {
                if (skeleton.particle(current).is_fermion()) fermions_ |= unit_bit(i);
                entries_[unit_bit(i)].push_back(
                    {current,
                     {.strong_power = skeleton.currents[current].strong_power, .orders = no_orders()},
                     Model::leg_key(skeleton.currents[current].pdg)});
            }
        }
    }

    /// Builds the decay of `parent` into all units, and gives the currents of that resonance.
    Unit decay_of(int parent, Polarisation polarisation) {
        grow([&](UnitSet units) { return units != all_; });
        std::vector<StepCurrent> found;
        for_each_fusion(
            all_, [](UnitSet) { return true; },
            [&](LegSet legs, int pdg, const Usage& usage, Fusion fusion) {
                if (pdg != parent || !is_complete(usage)) return;
                add_fusion(found,
                           {.kind = Current::Kind::resonance, .legs = legs, .pdg = pdg, .polarisation = polarisation},
                           {.strong_power = usage.strong_power}, std::move(fusion));
            });
        Unit currents;
        currents.reserve(found.size());
        for (const StepCurrent& entry : found) currents.push_back(entry.current);
        return currents;
    }

    /// Builds the closures of a production. Each unit has a weight, and the total must be odd. A tree then has exactly
    /// one vertex at which every branch weighs less than half the total. The diagram is closed there, between the
    /// branch with the most units and all the others, and so it is found exactly once.
    void close(const std::vector<int>& weights) {
        const auto weight = [&](UnitSet units) {
            int sum = 0;
            for (; units != 0; units &= units - 1) sum += weights[std::countr_zero(units)];
            return sum;
        };
        const int total = weight(all_);
        HEMERA_EXPECT(total % 2 == 1);
        grow([&](UnitSet units) { return 2 * weight(units) < total; });
        // A current of three or more bosons has fewer colour orderings than one of as many units with a fermion, and it
        // is real. So closing against it costs less.
        std::vector<std::tuple<bool, int, bool, int, UnitSet>> ranks;
        for (UnitSet units = 0; units <= all_; ++units) {
            const int count = std::popcount(units);
            const bool is_preferred = count >= 3 && (units & fermions_) == 0;
            ranks.emplace_back(2 * weight(units) > total, count, is_preferred, weight(units), units);
        }
        for (UnitSet closing = 1; closing < all_; ++closing) {
            if (entries_[closing].empty()) continue;
            close_against(entries_[closing], all_ ^ closing,
                          [&](UnitSet units) { return ranks[units] < ranks[closing]; });
        }
        pair_groups();
    }

  private:
    using Filter = std::function<bool(UnitSet)>;
    using Visit = std::function<void(LegSet legs, int pdg, const Usage& usage, Fusion fusion)>;

    std::vector<int> no_orders() const { return std::vector<int>(rules_.orders.size()); }

    std::size_t place_of(std::size_t order) const {
        return std::distance(rules_.orders.begin(), rules_.orders.find(order));
    }

    /// Whether a subdiagram can still become part of a diagram within the limits on the orders. A vertex with n legs
    /// takes up n - 2 of the `legs_to_come`, and each of those costs at least the model's least order per leg.
    bool within_limits(const Usage& usage, int legs_to_come) const {
        for (auto power = usage.orders.begin(); const auto& [order, limit] : rules_.orders) {
            const int reached = *power++;
            if (order < model_.orders().size() &&
                reached + legs_to_come * model_.orders()[order].least_per_leg > limit + 1e-9)
                return false;
        }
        const auto least = static_cast<int>(
            std::ceil(usage.weighted_order + legs_to_come * model_.least_weighted_order_per_leg() - 1e-9));
        if (!rules_.weighted_order || least <= *rules_.weighted_order) return true;
        skeleton_.least_refused_weighted_order = std::min(skeleton_.least_refused_weighted_order, least);
        return false;
    }

    /// Whether a whole diagram meets all rules but those on squared orders.
    bool is_complete(const Usage& usage) const {
        const auto holds = [&](const OrderCondition& c) {
            return c.is_squared || c.holds(usage.orders[place_of(c.order)]);
        };
        return within_limits(usage, 0) && usage.required_seen + 1 == 1U << rules_.required.size() &&
               std::ranges::all_of(rules_.conditions, holds);
    }

    /// Gives the Closure::group of the diagrams that are made of these two parts.
    std::size_t group_of(Usage usage, const Usage& more) {
        usage.add(more);
        std::vector<int> powers;
        powers.reserve(rules_.conditions.size());
        for (const OrderCondition& c : rules_.conditions)
            powers.push_back(c.is_squared ? usage.orders[place_of(c.order)] : 0);
        return groups_.try_emplace(powers, groups_.size()).first->second;
    }

    /// Finds the pairs of groups whose product meets the conditions on squared orders, and drops the diagrams that are
    /// in no such pair.
    void pair_groups() {
        auto& pairs = skeleton_.interferences;
        for (const auto& [left, left_group] : groups_) {
            for (const auto& [right, right_group] : groups_) {
                bool counts = true;
                for (std::size_t i = 0; i < left.size(); ++i)
                    counts =
                        counts && (!rules_.conditions[i].is_squared || rules_.conditions[i].holds(left[i] + right[i]));
                if (counts) pairs.emplace_back(left_group, right_group);
            }
        }
        std::set<std::size_t> used;
        for (const auto& [left, right] : pairs) used.insert(left);
        std::erase_if(skeleton_.closures, [&](const Closure& closure) { return !used.contains(closure.group); });
        if (pairs.size() == used.size() * used.size()) pairs.clear();
    }

    /// Builds the currents with a propagator for each wanted set of units. Subsets come first.
    void grow(const Filter& wanted) {
        for (UnitSet units = 1; units <= all_; ++units) {
            if (std::has_single_bit(units) || !wanted(units)) continue;
            for_each_fusion(
                units, [](UnitSet) { return true; },
                [&](LegSet legs, int pdg, Usage usage, Fusion fusion) {
                    Current current{Current::Kind::propagator, legs, pdg};
                    if (admit_propagator(current, usage))
                        add_fusion(entries_[units], current, usage, std::move(fusion));
                });
        }
    }

    /// Applies the rules on required and forbidden particles to a new current. Returns whether it is allowed.
    bool admit_propagator(Current& current, Usage& usage) const {
        const LegSet legs = current.legs;
        const int pdg = current.pdg;
        if (std::ranges::binary_search(rules_.forbidden, pdg)) return false;
        if (skeleton_.is_t_channel(legs)) return true;
        const int toward_final_state = legs.contains(LegIndex(0)) ? model_.particle(pdg).anti : pdg;
        for (std::size_t i = 0; i < rules_.required.size(); ++i) {
            if (std::ranges::binary_search(rules_.required[i], toward_final_state)) usage.required_seen |= 1U << i;
        }
        current.is_forbidden_on_shell = std::ranges::binary_search(rules_.forbidden_on_shell, toward_final_state);
        return !std::ranges::binary_search(rules_.forbidden_in_s_channel, toward_final_state);
    }

    /// Closes each of the `closers` with the amputated currents of the other units, made from usable sets alone.
    void close_against(const std::vector<StepCurrent>& closers, UnitSet rest, const Filter& usable) {
        const auto fits = [&](const StepCurrent& closer, int pdg, Usage usage) {
            if (skeleton_.particle(closer.current).anti != pdg) return false;
            usage.add(closer.usage);
            return is_complete(usage);
        };
        std::vector<StepCurrent> amputated;
        for_each_fusion(rest, usable, [&](LegSet legs, int pdg, const Usage& usage, Fusion fusion) {
            if (std::ranges::none_of(closers, [&](const StepCurrent& closer) { return fits(closer, pdg, usage); }))
                return;
            add_fusion(amputated, {Current::Kind::amputated, legs, pdg}, usage, std::move(fusion));
        });
        for (const StepCurrent& closer : closers) {
            for (const StepCurrent& other : amputated) {
                if (!fits(closer, skeleton_.currents[other.current].pdg, other.usage)) continue;
                skeleton_.closures.push_back({closer.current, other.current, group_of(closer.usage, other.usage)});
            }
        }
    }

    /// Adds the fusion to the entry with the same particle and usage. If there is none, `current` becomes that entry.
    void add_fusion(std::vector<StepCurrent>& entries, Current current, const Usage& usage, Fusion fusion) {
        auto entry = std::ranges::find_if(entries, [&](const StepCurrent& known) {
            return skeleton_.currents[known.current].pdg == current.pdg && known.usage == usage;
        });
        if (entry == entries.end()) {
            current.strong_power = usage.strong_power;
            entry = entries.insert(entries.end(),
                                   {CurrentIndex(skeleton_.currents.size()), usage, Model::leg_key(current.pdg)});
            skeleton_.currents.push_back(std::move(current));
        }
        skeleton_.currents[entry->current].fusions.push_back(std::move(fusion));
    }

    /// Visits every way to split `units` among two or more usable currents and to join those at a vertex.
    void for_each_fusion(UnitSet units, const Filter& usable, const Visit& visit) {
        const int legs_to_come = particles_ - std::popcount(units) - 1;
        std::vector<const StepCurrent*> inputs;
        const auto extend = [&](const auto& self, UnitSet left, std::uint64_t key) -> void {
            if (left == 0) {
                for (const OpenVertex& open : model_.vertices_joining(key)) join(open, inputs, legs_to_come, visit);
                return;
            }
            // The next input holds the lowest unit that is left, so that each partition comes up only once.
            const UnitSet lowest = left & (0U - left);
            const UnitSet others = left ^ lowest;
            for (UnitSet more = others;; more = (more - 1) & others) {
                const UnitSet block = lowest | more;
                if (block != units && !entries_[block].empty() && usable(block)) {
                    for (const StepCurrent& entry : entries_[block]) {
                        inputs.push_back(&entry);
                        self(self, left ^ block, key + entry.key);
                        inputs.pop_back();
                    }
                }
                if (more == 0 || inputs.size() + 2 == model_.most_legs_of_vertex()) break;
            }
        };
        extend(extend, units, 0);
    }

    void join(const OpenVertex& open, const std::vector<const StepCurrent*>& given, int legs_to_come,
              const Visit& visit) {
        const Vertex& vertex = *open.vertex;
        Usage usage{.strong_power = vertex.strong_power,
                    .weighted_order = rules_.weighted_order ? vertex.weighted_order : 0};
        for (const auto& [order, limit] : rules_.orders)
            usage.orders.push_back(order < vertex.orders.size() ? vertex.orders[order] : vertex.weighted_order);
        for (const StepCurrent* input : given) usage.add(input->usage);
        if (!within_limits(usage, legs_to_come)) return;

        // A Feynman rule is symmetric in identical particles, so one assignment of the inputs to the slots is enough.
        std::vector<const StepCurrent*> inputs = given;
        Fusion fusion{&vertex, open.open_slot, {}};
        fusion.inputs.reserve(inputs.size());
        LegSet legs;
        for (std::size_t slot = 0; slot < vertex.particles.size(); ++slot) {
            if (slot == open.open_slot) continue;
            const auto input = std::ranges::find(inputs, vertex.particles[slot], [&](const StepCurrent* entry) {
                return skeleton_.currents[entry->current].pdg;
            });
            fusion.inputs.push_back((*input)->current);
            legs |= skeleton_.currents[(*input)->current].legs;
            inputs.erase(input);
        }
        visit(legs, model_.particle(vertex.particles[open.open_slot]).anti, usage, std::move(fusion));
    }

    Skeleton& skeleton_;
    const Model& model_;
    const DiagramRules& rules_;
    int particles_;
    UnitSet all_;
    UnitSet fermions_ = 0;
    /// The currents of each set of units, indexed by its UnitSet.
    std::vector<std::vector<StepCurrent>> entries_;
    /// The number of each group, keyed by the powers of the orders that have a condition on their square.
    std::map<std::vector<int>, std::size_t> groups_;
};

Unit add_external(Skeleton& skeleton, int pdg, Polarisation polarisation) {
    skeleton.currents.push_back({.kind = Current::Kind::external,
                                 .legs = LegSet::of(LegIndex(skeleton.polarisations.size())),
                                 .pdg = pdg,
                                 .polarisation = polarisation});
    skeleton.polarisations.push_back(polarisation);
    return {CurrentIndex(skeleton.currents.size() - 1)};
}

Unit add_branch(Skeleton& skeleton, const Branch& branch) {
    if (branch.products.empty()) return add_external(skeleton, branch.pdg, branch.polarisation);
    std::vector<Unit> units;
    units.reserve(branch.products.size());
    for (const Branch& product : branch.products) units.push_back(add_branch(skeleton, product));
    return StepBuilder(skeleton, *branch.rules, units, units.size() + 1).decay_of(branch.pdg, branch.polarisation);
}

/// Gives the weights for StepBuilder::close(), whose total is odd.
std::vector<int> unit_weights(const Skeleton& skeleton, const std::vector<Unit>& units, DiagramSplit split) {
    std::vector<int> weights(units.size(), 2);
    if (split == DiagramSplit::at_first_leg) {
        // Leg 0 outweighs all the others together.
        weights[0] = 2 * static_cast<int>(units.size()) + 1;
        return weights;
    }
    // Fermions are heavy, which moves the split onto their lines. More currents are then purely bosonic, and so real.
    // But among gluons the cost lies in their orderings, which the split should halve wherever the leptons are.
    const auto particle = [&](const Unit& unit) -> const Particle& { return skeleton.particle(unit[0]); };
    const bool has_gluons =
        std::ranges::count_if(units, [&](const Unit& unit) { return particle(unit).colour == 8; }) > 1;
    std::ranges::transform(units, weights.begin(), [&](const Unit& unit) {
        if (!particle(unit).is_fermion()) return 4;
        if (!has_gluons) return 8;
        return particle(unit).colour == 1 ? 2 : 12;
    });
    ++*std::ranges::max_element(weights);
    return weights;
}

void remove_unused_currents(Skeleton& skeleton) {
    std::vector<bool> used(skeleton.currents.size());
    for (const Closure& closure : skeleton.closures) used[closure.current] = used[closure.rest] = true;
    for (std::size_t i = used.size(); i-- > 0;) {
        if (!used[i]) continue;
        for (const Fusion& fusion : skeleton.currents[i].fusions) {
            for (const CurrentIndex input : fusion.inputs) used[input] = true;
        }
    }
    std::vector<Current> kept;
    std::vector<CurrentIndex> renumbered(used.size());
    for (std::size_t i = 0; i < used.size(); ++i) {
        if (!used[i]) continue;
        renumbered[i] = CurrentIndex(kept.size());
        for (Fusion& fusion : kept.emplace_back(std::move(skeleton.currents[i])).fusions) {
            for (CurrentIndex& input : fusion.inputs) input = renumbered[input];
        }
    }
    for (Closure& closure : skeleton.closures)
        closure = {renumbered[closure.current], renumbered[closure.rest], closure.group};
    skeleton.currents = std::move(kept);
}

}  // namespace

Skeleton::Skeleton(const Model& of_model, const Subprocess& subprocess, DiagramSplit split)
    : model(&of_model), legs(subprocess.legs()), incoming(subprocess.incoming.size()) {
    std::vector<Unit> units;
    units.reserve(subprocess.incoming.size() + subprocess.outgoing.size());

    for (const int pdg : subprocess.incoming)
        units.push_back(
            add_external(*this, model->particle(pdg).anti, subprocess.incoming_polarisations.at(units.size())));
    for (const Branch& branch : subprocess.outgoing) units.push_back(add_branch(*this, branch));
    StepBuilder(*this, *subprocess.rules, units, units.size()).close(unit_weights(*this, units, split));
    remove_unused_currents(*this);
}

}  // namespace hemera
