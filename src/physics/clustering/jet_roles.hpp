// Reads from a history which partons are jets, and where each beam stops radiating. The rules are those of setclscales
// in MadGraph's Template/LO/SubProcesses/reweight.f.
#pragma once

#include "physics/clustering/history.hpp"

namespace hemera {

/// A vertex on the line of one beam.
struct BeamVertex {
    /// The place of its step in the history. The core comes after all steps.
    Real step;
    /// The squared kT, in GeV^2.
    Real scale;
};

struct BeamLine {
    BeamVertex first;
    /// The last vertex that is reached by radiating only jets, and the last that is reached along coloured lines. The
    /// step of both is -1 if the incoming particle has no colour.
    BeamVertex last_of_partons;
    BeamVertex last_of_colour;
};

struct JetRoles {
    Real count() const;
    /// Whether an object that differs from point to point is a jet.
    Mask has_jet(Real object) const;

    /// For each object, this is 1 if it is radiation that a shower could make too, and else 0. Decay products and the
    /// quarks of vector-boson fusion are not.
    Reals is_jet;
    std::array<BeamLine, 2> beams;
};

JetRoles jet_roles(const ClusterHistory& history, const std::vector<TracedKind>& objects);

}  // namespace hemera
