// Detects cuts on an observable that the normalisation of the density does not know of.
#pragma once

#include "jobs/fit/likelihood.hpp"

namespace hemera {

/// A cut on an observable can hide behind another field, such as a flag for the sidebands, or behind a weight of 0. If
/// the sample has lost entries in such a way, this adds a warning for each observable whose data have a gap where the
/// fitted density expects many events.
void find_hidden_cuts(const SampleModel& model, const SampleData& data, std::size_t sample, Likelihood& likelihood,
                      const Numbers& parameters, std::vector<std::string>& warnings);

}  // namespace hemera
