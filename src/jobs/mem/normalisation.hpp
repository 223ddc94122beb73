// Computes the accepted cross section by which a weight is divided, so that it becomes a probability density.
#pragma once

#include "jobs/mem/hypothesis.hpp"
#include "physics/cross_section/process_integrator.hpp"

namespace hemera {

/// The cross section of a hypothesis's events that, after smearing, pass the selection and have enough objects to be
/// weighed.
class AcceptedCrossSection {
  public:
    /// Compiles the integrands. Every MPI rank must call this before the dispatcher runs its first stage.
    AcceptedCrossSection(const Hypothesis& hypothesis, const std::vector<std::filesystem::path>& pdf_folders,
                         Precision precision, Device& host, Dispatcher& dispatcher, Reporter& reporter);

    /// The cross section in pb for each of Hypothesis::estimates() that has a column. They share their random numbers.
    std::vector<Estimate> integrate(std::uint64_t seed, double accuracy) const;

  private:
    /// Simulates the detector once, and gives the simulation's weight if the event is accepted, and else 0.
    Real acceptance(const Detector& detector, const Model& model, const Subprocess& subprocess,
                    const Momenta& momenta) const;

    const Hypothesis& hypothesis_;
    Dispatcher& dispatcher_;
    Reporter& reporter_;
    std::vector<std::unique_ptr<const Setup>> setups_;
    /// The integrands, by their index among the estimates.
    std::map<std::size_t, std::unique_ptr<const ProcessIntegrator>> integrands_;
};

}  // namespace hemera
