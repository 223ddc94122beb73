// Generates and fits toy experiments, whose pulls show whether a fit's values and errors can be trusted.
#pragma once

#include <mutex>

#include "jobs/fit/fit.hpp"
#include "jobs/fit/pseudo_data.hpp"

namespace hemera {

/// Writes the first toy at the true parameters to a table: its events, or its bins.
void write_toy(const std::filesystem::path& path, const FitCard& card, const FitSamples& samples, const Numbers& truth);

/// Each toy is a work item, which one CPU thread of any rank draws and fits. Every rank constructs this object.
class ToyExperiments {
  public:
    ToyExperiments(const FitCard& card, const FitSamples& samples, Dispatcher& dispatcher);

    /// On all ranks but the first, this works on toys until the job is over, and returns false.
    bool lead();
    /// Fits each toy, starting from the true values. If `path` is given, that table gets a row for each fit.
    ToyStudy study(const Numbers& truth, const std::optional<std::filesystem::path>& path, Reporter& reporter);

  private:
    Bytes fit_one(const Numbers& truth, std::uint64_t number);

    const FitCard& card_;
    const FitSamples& samples_;
    Dispatcher& dispatcher_;
    /// The workspaces that no thread is using.
    std::vector<std::unique_ptr<PseudoData>> idle_;
    std::mutex mutex_;
};

}  // namespace hemera
