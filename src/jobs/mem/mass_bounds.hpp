// Rules out, without any integration, the assignments whose objects cannot give the masses of a hypothesis.
#pragma once

#include "jobs/mem/hypothesis.hpp"
#include "jobs/mem/mapping_input.hpp"

namespace hemera {

/// Returns false if a hadronic tau is heavier than a tau, or if some resonance cannot reach its narrow mass or its
/// `bwcutoff` window. The measurements must be constants.
bool is_within_bounds(const Hypothesis::ScanPoint& point, std::size_t topology, const LegMeasurements& measurements);

/// The squared mass of a resonance's seen legs if it is on shell, or the upper limit on that if some of its legs are
/// not measured.
double seen_mass_squared(const Topology& topology, const Peak& peak);

}  // namespace hemera
