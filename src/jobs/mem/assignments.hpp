// All the ways in which an event's objects can be assigned to the partons of a hypothesis. They are listed by their
// proxy keys, and an assignment itself is made only when it is asked for.
#pragma once

#include <deque>
#include <unordered_map>

#include "jobs/mem/ranked_keys.hpp"

namespace hemera {

/// The assignments of one topology.
class TopologyAssignments {
  public:
    TopologyAssignments(Assigner assigner, std::size_t most_keys)
        : assigner_(std::move(assigner)), keys_(RankedKeys::of(assigner_, most_keys)) {}

    const Assigner& assigner() const { return assigner_; }
    const RankedKeys& keys() const { return keys_; }
    /// The possible assignments of a key, which may be none. They stay in place as long as this object does.
    const std::vector<Assignment>& of_key(std::size_t key);
    /// Makes all assignments, and scales them so that their sum is MoMEMta's mean.
    void average();

  private:
    Assigner assigner_;
    RankedKeys keys_;
    std::unordered_map<std::size_t, std::vector<Assignment>> made_;
};

class Assignments {
  public:
    /// An event gets no weight if it has more keys than this.
    static constexpr std::size_t most_keys = 10'000'000;
    /// The limit for the methods that integrate every assignment by itself: the regular grid, and the mean.
    static constexpr std::size_t most_listed_keys = 5040;

    /// Takes the topologies for which the event has enough objects. Within each Topology::family, only those count
    /// that lose the fewest legs, except of the kinds that have `radiation`.
    Assignments(const Hypothesis& hypothesis, ObservedEvent event);
    Assignments(const Assignments&) = delete;
    Assignments& operator=(const Assignments&) = delete;

    std::deque<TopologyAssignments>& by_topology() { return by_topology_; }
    std::size_t keys() const;
    /// Makes every possible assignment.
    std::vector<const Assignment*> all();
    /// The reason why the event has no weight, for the case that no key has a possible assignment.
    WeightStatus status_without_assignment() const;

  private:
    void list(const Hypothesis& hypothesis, LeptonFlavours flavours);

    ObservedEvent event_;
    ExtraFactors extras_;
    std::deque<TopologyAssignments> by_topology_;
    WeightStatus status_ = WeightStatus::too_few_objects;
};

}  // namespace hemera
