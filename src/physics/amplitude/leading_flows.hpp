// Lists the colour flows that an event record may have. Colour lines follow the Les Houches accord (Boos et al.,
// hep-ph/0109068).
#pragma once

#include <vector>

#include "physics/amplitude/recursion_plan.hpp"

namespace hemera {

/// What an event record says of a leg besides its momentum.
struct LegLabel {
    /// The helicity in the frame of the given momenta. It runs from -2 to 2, and a fermion's +-1/2 is written as +-1.
    int helicity = 0;
    /// Colour lines are numbered from 1, and 0 means no line. An incoming leg has its physical colour.
    /// A sextet's second line is written in the other field, with a minus sign.
    int colour = 0;
    int anticolour = 0;

    /// The label of the leg on the other side of the reaction, where it is the antiparticle.
    LegLabel crossed() const { return {.helicity = -helicity, .colour = anticolour, .anticolour = colour}; }
    auto operator<=>(const LegLabel&) const = default;
};

/// A colour flow that has none of the Fierz identity's -1/N terms.
struct LeadingFlow {
    /// There is one label for each leg, whose helicity is not set.
    std::vector<LegLabel> labels;
    /// The flow's coefficient in each element of the colour basis that holds it.
    ColourBasis::Coordinates coefficients;
};

/// The plan must have been made with SuppressedFlows::apart.
std::vector<LeadingFlow> leading_flows(const RecursionPlan& plan);

}  // namespace hemera
