// Unweights under a ceiling that is already settled. Nothing then has to wait for the end of the run, so one work item
// can make its own points and go on to write them, while a GPU runs the trials of others.
#pragma once

#include <vector>

#include "numerics/integrate/unweighting.hpp"

namespace hemera {

/// What the trials of some fresh points add to the summary of a run.
struct FreshCounts {
    double trials = 0;
    IrregularPoints irregular{};
    std::size_t overweight_points = 0;

    static auto fields(auto& self) { return std::tie(self.trials, self.irregular, self.overweight_points); }
};

/// The work on a given number of unweighted points, in a few rounds of trials.
class FreshPoints {
  public:
    /// The task must have the plan of `settled`, and both must outlive this object. Objects with different numbers have
    /// different points.
    FreshPoints(const TrialTask& task, const SettledUnweighting& settled, std::size_t number, std::size_t count);

    /// As Rounds::next(), this gives no sweeps once there are enough points.
    std::vector<Sweep> next(const std::vector<Sweep>& done);
    std::vector<UnweightedPoints::Point> take_points() { return std::move(points_); }
    const FreshCounts& counts() const { return counts_; }

  private:
    void accept(const Trials& trials);

    const TrialTask& task_;
    const SettledUnweighting& settled_;
    std::size_t count_;
    /// The number of the present round's trials, as a work item of the task.
    std::size_t round_;
    std::vector<UnweightedPoints::Point> points_;
    FreshCounts counts_;
};

}  // namespace hemera
