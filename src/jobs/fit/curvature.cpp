#include "jobs/fit/curvature.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <utility>

namespace hemera {

namespace {

using Matrix = MinuitModule::Matrix;

constexpr double step_in_errors = 1e-3;
/// A variable counts as a combination of the others if eliminating those leaves less than this share of its curvature.
constexpr double least_relative_pivot = 1e-9;

/// One estimate of the Hessian, made symmetric. No step crosses a limit.
Matrix differences(const FitVariables& variables, const std::vector<double>& gradient, const Gradients& gradients_at,
                   Differencing differencing) {
    const bool is_one_sided = differencing == Differencing::forward;
    const std::vector<double> centre = values_of(variables);
    Matrix points;
    for (std::size_t i = 0; const auto& [value, error, low, high, is_fixed] : variables) {
        const double usual = step_in_errors * error;
        const double wanted = is_one_sided ? std::clamp(1e-10 * std::abs(value), usual / 50, usual) : usual;
        const double size = std::min(std::max(wanted, 1e-14 * std::abs(value)), (high - low) / 4);
        const double step = value + size >= high ? -size : size;
        if (!is_fixed) points.emplace_back(centre)[i] += step;
        if (!is_fixed && !is_one_sided)
            points.emplace_back(centre)[i] -= value - step > low && value - step < high ? step : 0;
        ++i;
    }
    const Matrix found = gradients_at(points);
    Matrix hessian(centre.size(), std::vector<double>(centre.size()));
    for (std::size_t i = 0, next = 0; i < centre.size(); ++i) {
        if (variables[i].is_fixed) continue;
        const std::vector<double>& other_side = is_one_sided ? gradient : found[next + 1];
        const double step = points[next][i] - (is_one_sided ? centre : points[next + 1])[i];
        for (std::size_t j = 0; j < centre.size(); ++j) {
            const double half = variables[j].is_fixed ? 0 : (found[next][j] - other_side[j]) / step / 2;
            hessian[i][j] += half;
            hessian[j][i] += half;
        }
        next += is_one_sided ? 1 : 2;
    }
    return hessian;
}

}  // namespace

std::vector<double> values_of(const FitVariables& variables) {
    std::vector<double> values;
    std::ranges::transform(variables, std::back_inserter(values), &MinuitModule::Variable::value);
    return values;
}

/// Each step should be small beside the variable's error with the others held fixed, which is 1 / sqrt(H_ii). If the
/// result shows that a step did not suit, the differences are taken again with better steps.
Matrix hessian_of(FitVariables variables, const std::vector<double>& gradient, const Gradients& gradients_at,
                  Differencing differencing) {
    constexpr double tolerated_factor = 30;
    constexpr int most_rounds = 4;
    for (int round = 1;; ++round) {
        Matrix hessian = differences(variables, gradient, gradients_at, differencing);
        bool were_suitable = true;
        for (std::size_t i = 0; MinuitModule::Variable& variable : variables) {
            const double curvature = hessian[i][i];
            ++i;
            if (!(curvature > 0)) continue;
            const double error = 1 / std::sqrt(curvature);
            // A curvature that is only rounding would let the steps grow without end.
            const double mismatch = std::max(round == 1 ? error / variable.error : 0, variable.error / error);
            were_suitable = were_suitable && mismatch < tolerated_factor;
            variable.error = std::min(error, (round == 1 ? 1e3 : 1) * variable.error);
        }
        if (were_suitable || round == most_rounds) return hessian;
    }
}

/// This is Gauss-Jordan elimination in place. Its pivots are all positive if and only if the matrix is positive
/// definite.
HessianInverse inverse_of(Matrix hessian, const FitVariables& variables) {
    const std::size_t count = variables.size();
    std::vector<double> diagonal(count);
    for (std::size_t i = 0; i < count; ++i) {
        diagonal[i] = hessian[i][i];
        for (std::size_t j = 0; j < count && variables[i].is_fixed; ++j) hessian[i][j] = hessian[j][i] = 0;
    }
    for (std::size_t k = 0; k < count; ++k) {
        if (variables[k].is_fixed) continue;
        const double pivot = std::exchange(hessian[k][k], 1);
        if (!(pivot > least_relative_pivot * std::abs(diagonal[k]))) return {.culprit = k};
        for (double& entry : hessian[k]) entry /= pivot;
        for (std::size_t i = 0; i < count; ++i) {
            const double factor = i == k ? 0 : std::exchange(hessian[i][k], 0);
            for (std::size_t j = 0; j < count; ++j) hessian[i][j] -= factor * hessian[k][j];
        }
    }
    return {std::move(hessian)};
}

}  // namespace hemera
