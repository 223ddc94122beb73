// The sampler of an integrand that draws its points from a flow (numerics/flow), and has no channels or VEGAS grids.
// An expensive integrand also has an estimate of its weight, on which it plays the roulette of roulette.hpp.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "numerics/flow/flow_shape.hpp"
#include "numerics/integrate/roulette.hpp"
#include "runtime/device/device.hpp"

namespace hemera {

/// The columns that learning takes from a point, which are neighbours.
struct LessonColumns {
    ColumnRange all() const { return {size, 2 + variables.size()}; }

    /// The absolute value of the estimated weight, before the roulette. It is 0 if the point fails the cuts.
    Column size;
    /// The absolute value of the exact weight over `size`. It is 0 if the point has lost the roulette.
    Column ratio;
    ColumnRange variables;
};

/// A flow with its kernels. The integrands that share one also learn from each other.
struct SharedFlow {
    /// This is the shape that the replaying kernel has traced.
    FlowShape shape;
    LessonColumns lesson;
    /// The replaying kernel runs on the host, in a batch with this many columns.
    std::shared_ptr<const Program> replay{};
    std::size_t replay_columns = 0;
    /// The share of the points that pass the cuts before any learning.
    double initial_acceptance = 0;
};

/// The estimate is proportional to the exponential of a linear function of some features.
struct WeightEstimate {
    /// The number of features.
    std::size_t slopes;
    /// This kernel runs on the host after the flow's replaying kernel, and writes the features after its columns.
    std::shared_ptr<const Program> features;
};

/// All that has been learned of one integrand.
struct LearnedState {
    std::vector<double> flow;
    /// The intercept and the slopes of the WeightEstimate, if there is one.
    std::vector<double> estimate;
    Roulette roulette;

    static auto fields(auto& self) { return std::tie(self.flow, self.estimate, self.roulette); }
};

struct LearnedSampler {
    /// The entries that follow those of the flow in a sweep's table. The estimate's coefficients come last.
    enum Entry : std::uint8_t { inverse_threshold, least_probability, first_coefficient };

    LearnedState initial_state() const;
    /// The table that a sweep must bring to be sampled in that state.
    std::vector<double> table(const LearnedState& of_state) const;
    /// The mean cost of a point in that state, in the unit of Integrand::cost().
    double cost(const LearnedState& of_state) const { return trial_cost + of_state.roulette.survival * exact_cost; }

    std::shared_ptr<const SharedFlow> flow;
    /// The table starts with these entries, which describe the integrand and are not learned.
    std::vector<double> fixed_entries;
    std::optional<WeightEstimate> estimate{};
    /// The costs of a point up to the roulette, and after it.
    double trial_cost = 0;
    double exact_cost = 0;
    LearnedState state{};
};

}  // namespace hemera
