// Finds the bin of each histogram into which an event falls.
#pragma once

#include "physics/histograms/definition.hpp"
#include "physics/kinematics/momentum.hpp"
#include "physics/phasespace/final_state.hpp"

namespace hemera {

struct TracedSlot {
    /// The slot, as HistogramDefinition counts them.
    Real slot;
    /// The objects that the formulas name, and that this final state lacks.
    std::vector<std::string> absent;
};

/// Traces the slot of an event with these momenta in the laboratory frame. The formulas are those of the cuts, with
/// count() added. If an axis names an absent object, the event is not selected. In the selection, a function of such an
/// object is NaN, so that comparisons with it are false.
TracedSlot trace_slot(const HistogramDefinition& definition, const Model& model, const FinalState& state,
                      const Momenta& momenta);

}  // namespace hemera
