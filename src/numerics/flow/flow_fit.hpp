// Fits the parameters of a flow to weighted points, by expectation and maximisation (Dempster, Laird and Rubin, J. R.
// Stat. Soc. B 39 (1977) 1).
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "jit/ir/batch.hpp"
#include "numerics/flow/flow_shape.hpp"

namespace hemera {

/// What was known of a flow before a fit.
struct EarlierFlow {
    std::vector<double> parameters;
    /// The number of unweighted points of the same density that these parameters count for.
    double points;
    /// The number of points of similar densities behind them. These hold the details, but let whole distributions move.
    double similar_points = 0;
};

/// Runs the replaying kernel with these parameters on the points of the fit, and gives the batch with its results.
using ReplayFlow = std::function<const Batch&(std::span<const double> parameters)>;

/// Gives the parameters that suit both the points and what was known earlier. The weights must add up to the number of
/// unweighted points that they are worth.
std::vector<double> fit_flow(const FlowShape& shape, std::span<const double> weights, const EarlierFlow& earlier,
                             const ReplayFlow& replay);

}  // namespace hemera
