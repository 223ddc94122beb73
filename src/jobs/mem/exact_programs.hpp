// The kernels of a fully measured hypothesis, in which every particle is an exact object. The delta functions then do
// all integrals, and a weight is PDFs x |M|^2 x phase-space density at the measured momenta, as in MELA.
//
// A run is one assignment of one event. Its first point has the partons from the beams in the order of the subprocess,
// and its second, if any subprocess has a mirror image, in the opposite order.
#pragma once

#include "jobs/mem/hypothesis.hpp"
#include "physics/amplitude/precision.hpp"
#include "runtime/dispatch/dispatcher.hpp"

namespace hemera {

/// Whether the measurement fixes all momenta in every topology, so that the weight needs no integral.
bool is_fully_measured(const Hypothesis& hypothesis);

/// Whether the hypothesis takes the way of the integrals, and not that of ExactPrograms. A fully measured one does so
/// on the regular grid, which is a cross-check, and if its scan changes the factors of its assignments.
bool needs_integrals(const Hypothesis& hypothesis);

/// Whether the weights depend on the event's MET.
bool uses_met(const Hypothesis& hypothesis);

/// Throws an InputError if the weight would add final states that have a delta function of the total pT to fully
/// measured ones, which have none.
void check_total_pt(const Hypothesis& hypothesis);

/// Throws an InputError if the hypothesis has a mass that follows the event, and cannot.
void check_followed_mass(const Hypothesis& hypothesis, const WeighCard& card);

/// The places in the row that each point returns.
struct ExactRow {
    /// The weight, without ExactAssignment::factor. It is 0 if the point fails the cuts.
    static constexpr std::size_t value = 0;
    /// This is 0 if the mass of a written decay is above its window of `bwcutoff`, and else 1.
    static constexpr std::size_t is_within_bounds = 1;
    /// If the card asks for momenta, the weight per Lorentz-invariant phase space and the outgoing momenta follow.
    static constexpr std::size_t density = 2;
    static constexpr std::size_t momenta = 3;
};

/// The compiled weights of a hypothesis. The given values of a run are the measured E, px, py and pz of each leg. With
/// a spectrum of the recoil, the px and py of all unassigned objects follow. If the hypothesis uses MET, the total pT
/// that MET implies and the CholeskyFactor of its covariance follow.
class ExactPrograms {
  public:
    ExactPrograms(const Hypothesis& hypothesis, const OutputCard& output, Precision precision, Dispatcher& dispatcher,
                  Reporter& reporter);

    const Recipe& recipe(std::size_t scan_point, std::size_t topology) const { return recipes_[scan_point][topology]; }
    /// The number of points in a run of this topology.
    std::size_t beam_orders(std::size_t topology) const { return beam_orders_[topology]; }

  private:
    std::vector<std::vector<Recipe>> recipes_;
    std::vector<std::size_t> beam_orders_;
};

}  // namespace hemera
