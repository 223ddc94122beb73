// Trains the learned samplers of an integration, in stages of growing length. Each stage gives every integrand that is
// worth it one lesson (lesson.hpp). No point of a lesson enters the integral.
#pragma once

#include <vector>

#include "core/support/reporter.hpp"
#include "numerics/integrate/vegas.hpp"

namespace hemera {

struct Learning {
    /// The number of points in each stage, and the integral of |w| as it was known after that.
    std::vector<Integral::Pass> stages;
    /// The share of the points that each integrand should get. There are none unless all integrands have learned
    /// samplers, and some point has had a weight.
    std::vector<double> shares;
    /// The predicted ceiling of the unweighting.
    double ceiling;
};

/// Tells the dispatcher how to do lessons. Every rank must call this before learning starts.
void define_lessons(const TalliedIntegrands& tallies, Dispatcher& dispatcher);

/// Sets the state of each learned sampler. Learning ends when more of it would not pay for the goal, or has cost about
/// `most_operations`.
Learning learn_samplers(const TalliedIntegrands& tallies, const IntegrationGoal& goal, double most_operations,
                        Dispatcher& dispatcher, Reporter& reporter);

}  // namespace hemera
