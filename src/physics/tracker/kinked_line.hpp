// Fits a line that may kink at each of its points. It minimises sum (y - u)^2 / variance + sum kink^2 / kink_variance
// over the offsets u, where a kink is the change in slope at an inner point.
#pragma once

#include <array>
#include <vector>

#include "jit/ir/traced_values.hpp"

namespace hemera::tracker {

struct LinePoint {
    /// The point's distance along the line, and its measured offset y across it.
    Real place;
    Real offset;
    Real variance;
    Real kink_variance;
};

/// The fitted line just before its first point, whose kink is part of the slope's variance.
struct LineStart {
    /// The derivatives of some quantity with respect to the offset, the slope and the curvature.
    using Gradient = std::array<Real, 3>;

    Real offset;
    Real slope;
    Real curvature;
    Real chi2;
    std::array<Gradient, 3> covariance;

    Real covariance_of(const Gradient& one, const Gradient& other) const;
};

/// A curved line also has a second derivative, which is the same all along it.
LineStart fit_kinked_line(const std::vector<LinePoint>& points, bool is_curved);

}  // namespace hemera::tracker
