// Makes the figure of a fit: the data beside the fitted curves, the pulls, and any profile likelihoods and contours.
#pragma once

#include "io/plots/figure.hpp"
#include "jobs/fit/fit_result.hpp"
#include "jobs/fit/fitted_sample.hpp"

namespace hemera {

/// The figure has a panel for each observable of each sample, for each profile, and for each pair with contours. The
/// models are drawn at the `fitted` values. The rest is drawn as it is `reported`, which differs after a calibration.
Figure figure_of(const std::vector<FittedSample>& samples, const Numbers& fitted, const FitResult& reported);

}  // namespace hemera
