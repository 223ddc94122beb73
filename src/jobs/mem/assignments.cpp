#include "jobs/mem/assignments.hpp"

#include <algorithm>

namespace hemera {

namespace {

/// The number of lost legs whose place no radiated object can take.
std::size_t unreplaced_losses(const Topology& topology) {
    return static_cast<std::size_t>(std::ranges::count_if(topology.legs, [](const Topology::Leg& leg) {
        return leg.fate == Topology::Leg::Fate::lost && !leg.object_kind->radiation;
    }));
}

}  // namespace

const std::vector<Assignment>& TopologyAssignments::of_key(std::size_t key) {
    const auto [entry, is_new] = made_.try_emplace(key);
    if (is_new) entry->second = assigner_.with_key(keys_[key]);
    return entry->second;
}

void TopologyAssignments::average() {
    for (std::size_t key = 0; key < keys_.size(); ++key) of_key(key);
    const double count = assigner_.tried() * assigner_.topology().multiplicity;
    for (auto& [key, assignments] : made_) {
        for (Assignment& assignment : assignments) {
            assignment.factor /= count;
            for (double& factor : assignment.factors) factor /= count;
        }
    }
}

Assignments::Assignments(const Hypothesis& hypothesis, ObservedEvent event)
    : event_(std::move(event)), extras_(extra_factors_of(hypothesis, event_)) {
    list(hypothesis, LeptonFlavours::kept);
    if (status_ == WeightStatus::no_assignment && keys() == 0 && hypothesis.leptons_may_stand_in)
        list(hypothesis, LeptonFlavours::exchanged);
    if (!hypothesis.card.is_mean_of_assignments) return;
    for (TopologyAssignments& of_topology : by_topology_) of_topology.average();
}

void Assignments::list(const Hypothesis& hypothesis, LeptonFlavours flavours) {
    std::map<std::size_t, std::map<std::size_t, std::vector<std::size_t>>> by_family_and_losses;
    for (std::size_t index = 0; const Topology& topology : hypothesis.topologies()) {
        if (Assigner::has_enough_objects(topology, event_))
            by_family_and_losses[topology.family][unreplaced_losses(topology)].push_back(index);
        ++index;
    }
    if (!by_family_and_losses.empty()) status_ = WeightStatus::no_assignment;
    const bool lists_all = hypothesis.card.is_mean_of_assignments || hypothesis.card.physics.regular_grid;
    const std::size_t most = lists_all ? most_listed_keys : most_keys;
    by_topology_.clear();
    for (const auto& [family, by_losses] : by_family_and_losses) {
        for (const std::size_t index : by_losses.begin()->second) {
            by_topology_.emplace_back(Assigner(hypothesis, index, event_, extras_, flavours), most - keys());
            if (keys() <= most) continue;
            status_ = WeightStatus::too_many_assignments;
            return by_topology_.clear();
        }
    }
}

std::size_t Assignments::keys() const {
    std::size_t count = 0;
    for (const TopologyAssignments& of_topology : by_topology_) count += of_topology.keys().size();
    return count;
}

std::vector<const Assignment*> Assignments::all() {
    std::vector<const Assignment*> found;
    for (TopologyAssignments& of_topology : by_topology_) {
        for (std::size_t key = 0; key < of_topology.keys().size(); ++key) {
            for (const Assignment& assignment : of_topology.of_key(key)) found.push_back(&assignment);
        }
    }
    return found;
}

WeightStatus Assignments::status_without_assignment() const {
    WeightStatus status = status_;
    for (const TopologyAssignments& of_topology : by_topology_)
        status = of_topology.assigner().fault().value_or(status);
    return status;
}

}  // namespace hemera
