// Describes what a calibration depends on, so that it is never applied to another fit.
#pragma once

#include "jobs/fit/sample_model.hpp"

namespace hemera {

/// Sorted lines with the densities, observables and selection, the points of each grid of weights, and which parameters
/// are free, fixed or constrained. Start values, limits, the data and their event weights are not among them.
std::vector<std::string> fit_signature(const FitCard& card, const SampleModel& model);

/// Names the first difference for a message, as in "'a' in place of 'b'". It is empty if there is none.
std::string difference_of_signatures(const std::vector<std::string>& found, const std::vector<std::string>& expected);

}  // namespace hemera
