// Samples until every bin of some histograms has a given relative error.
//
// The sum of the bins' squared relative errors is least if the density of points is the integrand times the root of
// sum 1 / sigma_b^2, over the bins b that hold the point. So VEGAS adapts to that product, with the bins' integrals
// sigma_b from the passes before. It then measures with frozen grids, and only those passes count.
#pragma once

#include "jobs/generate/histogram_filler.hpp"

namespace hemera {

/// Whether a histogram has an accuracy, and a bin that lacks it or is empty.
bool needs_more_points(const Histogram& histogram);

/// Fills the histograms anew, starting from the `rough` ones. This changes the samplers. The points
/// are counted in `integral`. A warning names the bins that stay behind.
std::vector<Histogram> fill_to_accuracy(HistogramFiller& filler, const std::vector<Histogram>& rough,
                                        Integral& integral, std::uint64_t seed, Dispatcher& dispatcher,
                                        Reporter& reporter);

}  // namespace hemera
