#pragma once

#include "integrate/pass.hpp"

namespace hemera {

/// Moves an integrand's grids and channel weights toward less variance, as far as the statistics of a pass allow.
void adapt(Integrand& integrand, const std::vector<ChannelSums>& sums);

/// Moves the edges of a grid's axes, which follow each other, toward less variance.
void refine_grid(std::span<double> edges, const ChannelSums& sums);

/// Divides a channel's cube into about `points` / 2 strata. The last dimension is left whole.
void stratify(std::span<double> strata, double points);

}  // namespace hemera
