// Computes sWeights, which project one term of a sum out of the data (Pivk and Le Diberder, Nucl. Instrum. Meth. A555
// (2005) 356). With the terms' densities f_j and yields N_j, an event's weight for the term k is
//
//     sum_j V_kj f_j / sum_j N_j f_j.
//
// V is the covariance of the yields in a fit of these alone, which is made here with the shapes at their fitted values.
#pragma once

#include <deque>

#include "jobs/fit/sample_data.hpp"

namespace hemera {

/// Throws an InputError unless the sample is unbinned, and its density is a sum whose fractions all events share.
void require_sweights(const SampleModel& model);

/// Writes a row for each entry of each sample, whose data must have kept their entries. `first_entry` is the number of
/// the first entry that was read of the samples that name no file of their own.
void write_sweights(const std::filesystem::path& path, const std::deque<SampleModel>& models,
                    const std::vector<SampleData>& data, const Numbers& parameters, std::uint64_t first_entry);

}  // namespace hemera
