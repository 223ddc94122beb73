// Estimates the square of a single diagram, as a product of one factor for each line and for each vertex.
#pragma once

#include <map>

#include "physics/clustering/cubic_diagrams.hpp"
#include "physics/kinematics/momentum.hpp"

namespace hemera {

/// Only the ratios between the diagrams of one point mean anything. An object serves one trace.
class DiagramWeights {
  public:
    using Line = CubicDiagrams::Line;
    using Split = CubicDiagrams::Split;

    /// `momenta` are those of the objects in the partons' rest frame. Both arguments must outlive this object.
    DiagramWeights(const CubicDiagrams& diagrams, const Momenta& momenta)
        : diagrams_(diagrams), momenta_(momenta), s_((momenta[0] + momenta[1]).mass_squared()) {}

    /// The squared momentum of the line that has these objects beyond it.
    Real virtuality(LegSet objects);
    /// The square of a propagator with its numerator, in units of 1 / s. The numerator cancels one power of the pole,
    /// except at a resonance and where a boson is exchanged between the beams.
    Real of_line(const Line& line);
    Real of_vertex(const Line& line, const Split& split);
    /// A factor that is below 1 if a diagram with this vertex is unlikely to pass the cut `xqcut`.
    Real chance_to_pass(const Line& line, const Split& split, double xqcut);

  private:
    Momentum sum_of(LegSet objects) const;
    Real offset_of(const Line& line);
    Real radiation_factor(const Line& line, const Split& split);
    Real scalar_part(const Line& boson);
    Real share_of_energy(const Line& fermion, const Line& parent) const;
    Real exchange_factor(const Line& line, const Split& split) const;

    const CubicDiagrams& diagrams_;
    const Momenta& momenta_;
    Real s_;
    std::map<LegSet, Real> virtualities_;
};

}  // namespace hemera
