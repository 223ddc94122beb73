// Samples the transverse momenta of jets and cores, which add up to zero. A vector in that plane is px + i py.
#pragma once

#include <vector>

#include "physics/jets/ranked_jets.hpp"

namespace hemera {

/// Jets are drawn from the softest to the hardest, each with a pT above the last, so the cuts on pT always hold. A jet
/// is near an earlier one in azimuth more often than by chance. The hardest may instead be drawn to balance the others,
/// as in a dijet event with a soft core. Without cores it always does. An object serves one trace.
class TransversePlane {
  public:
    /// The limit on any pT is in GeV.
    TransversePlane(FlowTracer& flow, double greatest_pt, const JetTopology& topology)
        : flow_(flow), greatest_pt_(greatest_pt), least_ht_(topology.least_ht), soft_pt_(topology.soft_pt) {}

    /// Fills in the jets' transverse momenta, and gives those of the cores that have these masses.
    std::vector<Complex> trace(std::vector<RankedJet>& jets, const Reals& core_masses);

    /// The density in the product of d^2 pT over all objects but one. It is zero if the jets are out of order.
    Real density() const { return density_; }

  private:
    void trace_jet(std::vector<RankedJet>& jets, std::size_t rank);
    void trace_hardest_jet(std::vector<RankedJet>& jets, Real mass_of_cores);
    void trace_balanced_pair(std::vector<RankedJet>& jets);
    std::vector<Complex> share_recoil(const std::vector<RankedJet>& jets, const Reals& masses);
    /// The features on which a jet's pT above its lower limit depends.
    Reals pt_features(const std::vector<RankedJet>& jets, std::size_t rank, Real log_lowest) const;
    /// The part of the least HT that the jets from this rank on must still bring.
    Real missing_ht(const std::vector<RankedJet>& jets, std::size_t rank) const;
    /// These convert between a pT and the logarithm of sqrt(pT^2 + soft_pt^2), in which it is sampled.
    Real softened_log(Real pt) const;
    Real pt_of(Real log_pt) const;
    /// The area d^2 pT per unit of that logarithm and of azimuth.
    Real area_at(Real pt) const { return square(pt) + square(soft_pt_); }
    /// The greater of log_pt and the logarithm for pt, which need not be positive.
    Real raised_to(Real log_pt, Real pt) const;
    void set_transverse_momentum(RankedJet& jet, const Complex& momentum) const;

    FlowTracer& flow_;
    double greatest_pt_;
    double least_ht_;
    Real soft_pt_;
    /// The sum of the jets' transverse momenta so far.
    Complex sum_{};
    Real density_ = 1;
};

}  // namespace hemera
