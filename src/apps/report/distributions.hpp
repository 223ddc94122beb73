// Histograms the observables of LHE files, with statistical errors and with bands from their scale weights.
#pragma once

#include <span>

#include "apps/report/event_sample.hpp"
#include "apps/report/page.hpp"

namespace hemera::report {

/// The samples must have the same unit. Several are overlaid, after a table of their totals.
void add_distributions(Page& page, std::span<const EventSample> samples, Reporter& reporter);

}  // namespace hemera::report
