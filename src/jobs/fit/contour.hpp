// Traces the line on which the profile likelihood of two parameters has risen by a given amount.
#pragma once

#include "jobs/fit/profiler.hpp"

namespace hemera {

/// Where the region inside the contour reaches a limit, the contour follows that limit.
FitResult::Contour contour_of(Profiler& profiler, const FitResult& result, const std::array<std::size_t, 2>& pair,
                              double level);

/// Maps a contour by the linear function that takes one centre and covariance of the parameters to another.
void stretch(FitResult::Contour& contour, const Numbers& from_values, const Matrix& from_covariance,
             const Numbers& to_values, const Matrix& to_covariance);

}  // namespace hemera
