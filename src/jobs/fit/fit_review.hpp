// Looks for reasons to distrust a fit, and reports them as warnings.
#pragma once

#include "jobs/fit/fit_result.hpp"
#include "jobs/fit/fit_samples.hpp"

namespace hemera {

void report_warnings(const std::vector<std::string>& warnings, Reporter& reporter);

/// Reports the densities' own warnings at these parameters. `likelihood` is null if there are no data, but only toys.
void review_densities(const FitCard& card, const FitSamples& samples, const Likelihood* likelihood,
                      const Numbers& values, Reporter& reporter);

/// Reports parameters at their limits, missing MINOS errors and hidden cuts of a valid fit, and reviews its densities.
void review_fit(const FitCard& card, const FitSamples& samples, Likelihood& likelihood, const FitResult& result,
                Reporter& reporter);

}  // namespace hemera
