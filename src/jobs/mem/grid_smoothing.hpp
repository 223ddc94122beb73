// Takes the noise out of cross sections on a grid of parameters. A fit to N events multiplies the logarithm of the
// cross section by N, so even noise of 0.1% between neighbouring points would give the likelihood false minima.
#pragma once

#include <vector>

#include "numerics/integrate/pass.hpp"

namespace hemera {

/// Replaces the logarithms along each line of the grid by the parabola that fits them best, unless they differ from
/// that by more than their errors. `axes` has each parameter's values, and the last one changes fastest in `values`.
void smooth_over_grid(const std::vector<std::vector<double>>& axes, const std::vector<Estimate*>& values);

}  // namespace hemera
