#include "jobs/fit/fitted_sample.hpp"

#include <numeric>

namespace hemera {

double FittedSample::events(const Numbers& parameters, const Numbers& seen) const {
    return model.is_extended ? model.expected_events(parameters) : std::accumulate(seen.begin(), seen.end(), 0.0);
}

double poisson_deviance(double seen, double expected) {
    return std::max(2 * (expected - seen + (seen > 0 ? seen * std::log(seen / expected) : 0)), 0.0);
}

}  // namespace hemera
