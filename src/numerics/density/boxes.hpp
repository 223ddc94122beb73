// Divides the space of several observables into boxes that close in on the peaks of a function.
#pragma once

#include <functional>
#include <map>
#include <vector>

#include "numerics/density/interval.hpp"

namespace hemera {

/// A box is given by one interval for each axis.
using AxisBox = std::vector<Interval>;

/// The Cartesian product: all boxes whose side along axis i is one of `sides[i]`.
std::vector<AxisBox> boxes_of(const std::vector<Intervals>& sides);

/// The intervals of each of several observables, by the observable's column.
using Region = std::map<std::size_t, Intervals>;

/// Divides each axis of the region into about `count` panels. Each interval gets a share that follows its length.
std::vector<AxisBox> panels_of(const Region& region, std::size_t count);

/// Halves a box `splits` times. `enclosure` bounds the function on a box, and each step takes the box where those
/// bounds leave the integral most uncertain. Bounds cannot miss a peak, as sampled points can, so this finds even the
/// narrowest.
std::vector<AxisBox> refined(const std::vector<AxisBox>& boxes, std::size_t splits,
                             const std::function<Interval(const AxisBox&)>& enclosure);

}  // namespace hemera
