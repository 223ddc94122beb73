// Describes the plots of a calibration.
#pragma once

#include "io/plots/figure.hpp"
#include "jobs/fit/calibration_line.hpp"

namespace hemera {

/// For each parameter there are its fitted value against each true one, its residuals from the line, the
/// pull widths of the samples, and the distribution of all pulls.
Figure calibration_figure(const Calibration& calibration, const std::vector<SampleStudy>& studies);

}  // namespace hemera
