// Replaces the events of one observable by about a thousand weighted ones, whose likelihood is almost the same.
//
// The range is cut into narrow bins, and each gets the two nodes of a Gauss rule for its own events. These have the
// events' number, mean, variance and third moment. So the sum of a smooth ln f is off only by its fourth derivative
// times the fourth power of the bins' width. A fit searches with the summary, and takes its result from all events.
#pragma once

#include "jobs/fit/sample_data.hpp"

namespace hemera {

/// For each of many even cells, the sums of the powers 0 to 3 of its events' places within it. They are in fixed point,
/// so the sums over all ranks do not depend on which rank holds which events.
using CellMoments = std::vector<std::int64_t>;

/// Whether a sample with that many events is of the kind that has a summary.
bool is_summarisable(const SampleModel& model, const SampleData& data, std::uint64_t events);

CellMoments cell_moments(const SampleModel& model, const SampleData& data);

/// The place and the weight of each node. The list is empty if the cells are too wide for a peak of the events.
Matrix summary_of(const SampleModel& model, const CellMoments& moments);

}  // namespace hemera
