// Continues a PDF beyond its grid, as LHAPDF's extrapolator "continuation" does (Buckley et al., arXiv:1412.7420).
#pragma once

#include <functional>
#include <vector>

#include "jit/ir/traced.hpp"

namespace hemera {

/// Returns x f(x, Q^2) outside the grid with these knots. `at` gives the value at the nearest point of the grid to its
/// arguments x and Q^2. This also works outside a trace.
Real continue_beyond_grid(const std::vector<double>& xs, const std::vector<double>& q_squared, Real x,
                          Real scale_squared, const std::function<Real(Real, Real)>& at);

}  // namespace hemera
