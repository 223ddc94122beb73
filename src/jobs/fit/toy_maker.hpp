// Generates the events of a toy experiment from a sample's density.
#pragma once

#include "core/support/item_random.hpp"
#include "jobs/fit/density_points.hpp"
#include "jobs/fit/sample_data.hpp"

namespace hemera {

/// Draws a sample's events by the acceptance-rejection method, with trial points from its Proposal.
class ToyMaker {
  public:
    /// The columns that the density does not describe take the values of the `examples` in turn. `events` is the number
    /// of events in a toy. An extended density ignores it, and draws that number from a Poisson distribution.
    ToyMaker(const SampleModel& model, const Numbers& parameters, std::vector<Numbers> examples,
             std::optional<std::size_t> events);

    /// Replaces the events of `data`. They depend only on the random numbers, and not on earlier toys.
    void make(ItemRandom& random, SampleData& data);

  private:
    /// Fills each row of `columns` with an event. If a trial point exceeds the assumed maximum `ceiling_`, this raises
    /// that maximum and returns false, and the toy must start again.
    bool fill(std::vector<Numbers>& columns, std::size_t first_example, ItemRandom& random);

    const SampleModel& model_;
    DensityPoints points_;
    std::vector<Numbers> examples_;
    double mean_events_;
    /// The assumed maximum of the ratio of the sample's density to the proposal's.
    double ceiling_ = 0;
    /// The value with which each toy starts.
    double first_ceiling_ = 0;
    double tries_ = 0;
    double successes_ = 0;
};

}  // namespace hemera
