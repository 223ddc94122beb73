// Traces the factor by which a running coupling at a point's alpha_s differs from the one in its vertex.
#pragma once

#include "jit/ir/complex.hpp"
#include "physics/model/running.hpp"

namespace hemera {

/// Sums the series by Clenshaw's recurrence. Its coefficients become parameters of the kernel.
Complex running_factor(const AlphaSSeries& series, Real alpha_s);

}  // namespace hemera
