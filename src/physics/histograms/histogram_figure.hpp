// Describes the plots of filled histograms.
#pragma once

#include "io/plots/figure.hpp"
#include "physics/histograms/histogram.hpp"

namespace hemera {

/// Each histogram gives a panel of its contents divided by the bins' widths, with errors and the band of the scales.
/// One with two axes gives a panel of its projection on each.
Figure figure_of(const HistogramSet& set);

}  // namespace hemera
