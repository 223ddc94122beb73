// The plan on lists that fits waveforms. Its stage "templates" sets up each fit in double precision, and its stage
// "fit" solves it.
#pragma once

#include "jit/lists/list_tracer.hpp"
#include "physics/calorimeter/calorimeter.hpp"

namespace hemera::pulses {

struct PulsePlanOptions {
    bool is_single_precision = false;
    /// Whether a second output holds what the first stage passes to the second.
    bool returns_templates = false;
};

/// The plan's only input has the members of a Waveform as its arrays: the samples, any gains, and the channel's row.
/// Its first output has those of a PulseFit: the amplitudes, chi^2 and the status.
lists::TracedPlan trace_pulse_fits(const Calorimeter& calorimeter, const PulsePlanOptions& options);

}  // namespace hemera::pulses
