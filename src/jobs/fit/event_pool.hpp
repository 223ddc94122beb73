// The events of one simulated sample, from which a calibration draws its pseudo-experiments.
#pragma once

#include "core/support/item_random.hpp"
#include "jobs/fit/calibration_card.hpp"
#include "jobs/fit/fit_samples.hpp"
#include "jobs/fit/minimiser.hpp"
#include "runtime/machine/machine.hpp"

namespace hemera {

/// By the key of each generated event, the shift that it gives the calibrated parameters in the fit of its whole
/// sample. Sums of products of these are the covariances within and between samples (Hampel, J. Am. Stat. Assoc. 69
/// (1974) 383).
using Influences = std::map<double, Numbers>;

class EventPool {
  public:
    /// Reads the sample and fits all of it. The arguments must outlive the pool.
    EventPool(const FitCard& fit, const CalibrationCard& settings, const SimulatedSample& sample, Machine& machine,
              Reporter& reporter);

    const FitSamples& samples() const { return samples_; }
    const SampleModel& model() const { return samples_.models[0]; }
    std::size_t size() const { return events_.size(); }
    /// The number of unweighted events that would be worth as much: (sum w)^2 / sum w^2.
    double effective_size() const { return weight_sum_ * weight_sum_ / square_sum_; }

    /// Draws the events of a pseudo-experiment with replacement, each with a chance in proportion to |w|. A drawn event
    /// has the weight 1, or -1 if w is negative. The weights add up, on average, to the size that the card asks for.
    std::vector<const Numbers*> draw(ItemRandom& random) const;
    /// The parameters for the fit of a pseudo-experiment. They start at the fit of the whole sample, and each
    /// constraint is a new measurement.
    std::vector<FitParameter> parameters_for_experiment(ItemRandom& random) const;
    /// The densities' warnings at these values of the parameters, such as a value outside the scan.
    std::vector<std::string> review(const Numbers& values) const;

    /// If the card has no key, each event has its own.
    Influences influences;
    /// The mean curvature in a pseudo-experiment. It is absent if the whole sample puts a parameter at its limit.
    std::optional<Minimiser::Curvature> expected_curvature;

  private:
    void fit_whole(Machine& machine, Reporter& reporter);
    void take_events();
    void find_influences(const Matrix& inverse_hessian, const Numbers& best, Device& host);
    double weight_of(const Numbers& event) const { return model().card.weight ? event.back() : 1; }

    const CalibrationCard& settings_;
    const SimulatedSample& sample_;
    /// The fit's card, with this sample as its data.
    FitCard card_;
    Ranks alone_;
    FitSamples samples_;
    /// The columns of each event, as SampleData has them.
    std::vector<Numbers> events_;
    /// The running sum of |w| over the events.
    Numbers cumulated_;
    double weight_sum_ = 0;
    double square_sum_ = 0;
    std::vector<FitParameter> start_;
};

}  // namespace hemera
