// The histograms of one run of `generate`. The integration fills them as it measures. Those with an accuracy for their
// bins may then be filled again, by a sampling of their own.
#pragma once

#include "jobs/generate/histogram_filler.hpp"

namespace hemera {

class RunHistograms {
  public:
    /// Loads the kernels and defines the tasks. Every rank must do this before the integration.
    RunHistograms(HistogramFiller::Request request, ProcessIntegrator& integrator, Precision precision,
                  Dispatcher& dispatcher, Reporter& reporter);

    /// The leader calls this once the grid is saved and the events are made, since it may change the samplers. It
    /// counts any further points in `integral`.
    HistogramSet finish(Integral& integral, std::uint64_t seed);

  private:
    void add_missing_passes(Integral& integral, std::uint64_t seed);

    HistogramFiller::Request request_;
    Dispatcher& dispatcher_;
    Reporter& reporter_;
    HistogramFiller filler_;
    /// A learned sampler cannot be guided toward the tails, so there the channels of the diagrams stand in.
    std::optional<ProcessIntegrator> by_diagrams_;
    std::optional<HistogramFiller> filler_by_diagrams_;
};

}  // namespace hemera
