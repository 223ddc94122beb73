// Computes the Hessian of -ln L from differences of the exact gradient, and inverts it. This replaces Minuit's HESSE,
// which silently adds to a matrix that is not positive definite.
#pragma once

#include <cstdint>

#include "jobs/fit/minuit_module.hpp"

namespace hemera {

using FitVariables = std::vector<MinuitModule::Variable>;
/// Gives the gradient at each of several points, in one pass over the events.
using Gradients = std::function<MinuitModule::Matrix(const MinuitModule::Matrix& points)>;

/// Forward differences cost half as much. They suffice with many events, where the gradient is almost linear, and take
/// shorter steps where the digits allow.
enum class Differencing : std::uint8_t { forward, central };

MinuitModule::Numbers values_of(const FitVariables& variables);

/// The Hessian at the variables' values, where the gradient is `gradient`. Fixed variables get zeros.
MinuitModule::Matrix hessian_of(FitVariables variables, const MinuitModule::Numbers& gradient,
                                const Gradients& gradients_at, Differencing differencing);

struct HessianInverse {
    /// The inverse. It is empty if the matrix is not positive definite.
    MinuitModule::Matrix matrix{};
    /// If there is no inverse, this is the first variable whose pivot is not positive.
    std::size_t culprit = 0;
};

/// Inverts the part of the matrix that belongs to the free variables. Fixed variables get zeros.
HessianInverse inverse_of(MinuitModule::Matrix hessian, const FitVariables& variables);

}  // namespace hemera
