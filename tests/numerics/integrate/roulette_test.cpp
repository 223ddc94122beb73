#include "numerics/integrate/roulette.hpp"

#include <algorithm>
#include <cmath>
#include <random>

#include <gtest/gtest.h>

namespace hemera {
namespace {

TEST(Roulette, TheModelPredictsASimulation) {
    const WeightModel model{.mean = 3, .acceptance = 0.5, .variance_of_estimate = 0.8, .variance_of_ratio = 0.15};
    const Roulette roulette = model.roulette_at(5);
    const double ceiling = model.ceiling(roulette, 0.02);
    std::mt19937_64 engine(1);  // NOLINT(bugprone-random-generator-seed): the test is to be repeatable.
    std::lognormal_distribution<double> estimates(std::log(6) - 0.4, std::sqrt(0.8));
    std::lognormal_distribution<double> ratios(-0.075, std::sqrt(0.15));
    constexpr int hits = 400000;
    double survival = 0;
    double excess = 0;
    double mean_square = 0;
    for (int i = 0; i < hits; ++i) {
        const double estimate = estimates(engine);
        const double probability = std::clamp(estimate / roulette.threshold, roulette.least_probability, 1.0);
        const double weight = estimate * ratios(engine) / probability;
        const double share = model.acceptance * probability / hits;
        survival += share;
        excess += share * std::max(weight - ceiling, 0.0) / model.mean;
        mean_square += share * weight * weight;
    }
    EXPECT_NEAR(survival, roulette.survival, 0.01 * survival);
    EXPECT_NEAR(excess, 0.02, 0.003);
    EXPECT_NEAR(mean_square, model.mean_square(roulette), 0.02 * mean_square);
}

TEST(Roulette, FewerPointsSurviveWhereTheExactWeightCostsMore) {
    const WeightModel model{.mean = 1, .variance_of_estimate = 0.8, .variance_of_ratio = 0.1};
    EXPECT_LT(model.best_roulette(100, 0.005).survival, 0.6 * model.best_roulette(1, 0.005).survival);
}

}  // namespace
}  // namespace hemera
