#include "jobs/mem/assignment_pool.hpp"

#include <algorithm>
#include <numeric>

namespace hemera {

AssignmentPool::AssignmentPool(TopologyAssignments& assignments, std::vector<double> chances, const Assignment& any,
                               double expected_share)
    : assignments_(&assignments), cumulative_(std::move(chances)), any_(&any), expected_share_(expected_share) {
    std::partial_sum(cumulative_.begin(), cumulative_.end(), cumulative_.begin());
}

AssignmentPool::Draw AssignmentPool::draw(double uniform) const {
    const double position = uniform * cumulative_.back();
    const auto found = std::ranges::lower_bound(cumulative_, position);
    const double start = found == cumulative_.begin() ? 0 : *(found - 1);
    const double chance = *found - start;
    const auto key = static_cast<std::size_t>(found - cumulative_.begin());
    const std::vector<Assignment>& orders = assignments_->of_key(key);
    if (orders.empty() || chance == 0) return {any_, 0};
    double total = 0;
    for (const Assignment& order : orders) total += order.factor;
    // The position within the key's chance is again uniform.
    double rest = (position - start) / chance * total;
    const auto chosen = std::find_if(orders.begin(), orders.end() - 1,
                                     [&](const Assignment& order) { return (rest -= order.factor) < 0; });
    return {&*chosen, total / factor() * cumulative_.back() / chance, key};
}

}  // namespace hemera
