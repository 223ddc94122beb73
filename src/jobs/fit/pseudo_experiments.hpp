// Draws pseudo-experiments from the events of a simulated sample, and fits each as data would be fitted.
#pragma once

#include "jobs/fit/event_pool.hpp"

namespace hemera {

/// The pseudo-experiments of one sample. All numbers are those of the calibrated parameters.
struct Ensemble {
    struct Fit {
        Numbers values{};
        Matrix covariance{};
    };

    Numbers mean() const;
    /// The covariance of the fitted values about their mean.
    Matrix scatter() const;
    /// For each row of `transformation`, the pulls of that combination of the parameters about its mean. They are not
    /// taken about the true value, since all pseudo-experiments share the fluctuation of their sample.
    Matrix pulls(const Matrix& transformation) const;

    /// The valid fits, in the order in which they were drawn.
    std::vector<Fit> fits;
    std::size_t failed = 0;
    /// The number of valid fits that ended at a limit or outside the scan.
    std::size_t at_edge = 0;
    /// The reason why the first failed fit did so.
    std::string failure;
};

/// Runs the pseudo-experiments of the sample with that `number`, on all threads. The result does not depend on how many
/// threads there are. `progress` is told the share that is done.
Ensemble run_pseudo_experiments(const EventPool& pool, std::size_t number, const CalibrationCard& settings,
                                std::uint64_t seed, Dispatcher& dispatcher,
                                const std::function<void(double)>& progress);

}  // namespace hemera
