// Samples the sum over the lesser assignments of a topology. Each draw is weighted by the inverse of its probability,
// which is never zero, so the sum has no bias however poor the probabilities are.
#pragma once

#include "jobs/mem/assignments.hpp"

namespace hemera {

class AssignmentPool {
  public:
    struct Draw {
        const Assignment* assignment;
        /// The assignment's factor over its probability, in units of factor(). It is 0 for a key without assignments.
        double weight;
        std::size_t key = 0;
    };

    /// `chances` has a number for each of the topology's keys, which is 0 for those outside the pool. `any` is a
    /// possible assignment of the topology.
    AssignmentPool(TopologyAssignments& assignments, std::vector<double> chances, const Assignment& any,
                   double expected_share);

    std::size_t topology() const { return any_->topology; }
    /// The order of magnitude of the assignments' factors.
    double factor() const { return any_->factor; }
    /// The share of the weight that the survey expects of the pool.
    double expected_share() const { return expected_share_; }
    /// Draws a key by its chance, and then one of its assignments by their factors.
    Draw draw(double uniform) const;

  private:
    TopologyAssignments* assignments_;
    /// The sum of the chances up to and including each key.
    std::vector<double> cumulative_;
    const Assignment* any_;
    double expected_share_;
};

/// One of a topology's RankedKeys, in one IntegrationRegion.
struct PooledKey {
    std::size_t topology;
    std::size_t region;
    std::size_t key;

    auto operator<=>(const PooledKey&) const = default;
};

/// How the sum over an event's assignments is divided up.
struct AssignmentPlan {
    /// Each entry has the index of an IntegrationRegion, and what is integrated over that region. A leading assignment
    /// gets a grid that is adapted to it.
    std::vector<std::pair<std::size_t, const Assignment*>> leading;
    std::vector<std::pair<std::size_t, AssignmentPool>> pools;
};

}  // namespace hemera
