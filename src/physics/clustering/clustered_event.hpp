// The scales that an event's clustering gives it: those of its hard core, and those of its emissions for MLM merging.
// The rules are those of MadGraph's Template/LO/SubProcesses/reweight.f.
#pragma once

#include "physics/clustering/clustering.hpp"
#include "physics/clustering/jet_roles.hpp"

namespace hemera {

/// A factor f(x, later) / f(x, earlier) for a parton on its way from a beam to the core.
struct PdfStep {
    /// This is 0 for the line of the first incoming parton, and 1 for that of the second.
    Real side;
    /// This is 0 for a gluon, and otherwise as ClusterLine::flavour.
    Real flavour;
    /// The parton's x over that of the incoming one.
    Real fraction;
    /// The scales are in GeV, and are to be capped by the factorisation scale. They are equal if there is no factor.
    Real earlier_scale;
    Real later_scale;
};

/// An object serves one trace. All scales that it gives are in GeV.
class ClusteredEvent {
  public:
    /// This stands for a scale that only the factorisation scale limits.
    static constexpr double unlimited = 1e30;

    /// The event is clustered freely. If that gives another number of jets than the guide's diagram, that diagram is
    /// followed.
    ClusteredEvent(const ClusterObjects& objects, const Guide& guide, const jit::Table& mergers);

    /// The lowest scale at which a jet is first merged.
    Real softest_jet() const;
    /// Each beam has two scales: where its partons end, and where its colour ends. Their geometric mean is its
    /// factorisation scale, and that of all four is the renormalisation scale.
    Real renormalisation_scale() const;
    std::array<Real, 2> factorisation_scales() const;

    /// For each step, its scale if it radiates a parton, and else 0.
    Reals emission_scales() const;
    /// The scale of the first vertex on a side's line, or `unlimited` if the side radiates no jet there.
    Real first_emission(std::size_t side) const;
    /// The scale of the first vertex on a side's line if its partons end there, or else `unlimited`.
    Real only_vertex(std::size_t side) const;
    /// There is one for each step but the first, and one for each side at the core. Without steps there is none.
    std::vector<PdfStep> pdf_steps() const;
    /// For each outgoing object, the scale of the hardest vertex that radiates it as a jet, or else `unlimited`.
    Reals shower_scales() const;

  private:
    void settle_beam_scales();
    Mask is_coloured(std::size_t side) const { return kinds_[side].is_coloured(); }
    /// The geometric mean of the side's two squared scales.
    Real mean_of(std::size_t side) const;

    std::vector<TracedKind> kinds_;
    ClusterHistory history_;
    JetRoles roles_;
};

}  // namespace hemera
