// The probability that the lost particles of a topology give no accepted object.
#pragma once

#include "jobs/mem/parton_mapping.hpp"

namespace hemera {

struct Losses {
    Real probability;
    /// For each leg, the drawn decay if it is a lost tau.
    std::vector<std::optional<TauDecay>> decays;
};

/// A one-point Monte Carlo estimate. Each lost leg is either not found at all, or smeared like any other. Its object
/// must then fail the selection, and must not be so close to a seen object that the seen one is rejected too.
Losses draw_losses(const Detector& detector, const Topology& topology, const PartonPoint& point,
                   const RandomSource& uniform);

}  // namespace hemera
