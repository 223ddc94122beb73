#include "numerics/integrate/roulette.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace hemera {

namespace {

/// The floor on the probability, as a part of the mean probability.
constexpr double floor_of_probability = 0.03;
constexpr double least_deviation = 0.05;

double normal_below(double x) {
    return std::erfc(-x / std::numbers::sqrt2) / 2;
}

double deviation_of(double variance) {
    return std::max(std::sqrt(variance), least_deviation);
}

/// Averages a function of log(max(s, threshold)) over the integral, where s has the mean 1 over the points. Weighted by
/// s itself, log(s) is normal around half its variance.
double mean_over_integral(double deviation, double threshold, const auto& function) {
    constexpr double step = 0.25;
    constexpr int steps = 20;
    double sum = 0;
    for (int i = -steps; i <= steps; ++i) {
        const double z = i * step;
        const double log_size = deviation * (z + deviation / 2);
        sum += std::exp(-z * z / 2) * function(threshold > 0 ? std::max(log_size, std::log(threshold)) : log_size);
    }
    return sum * step * std::numbers::inv_sqrtpi / std::numbers::sqrt2;
}

}  // namespace

Roulette WeightModel::roulette_at(double relative_threshold) const {
    const double deviation = deviation_of(variance_of_estimate);
    const double z = std::log(relative_threshold) / deviation;
    const double probability = normal_below(z - deviation / 2) / relative_threshold + normal_below(-z - deviation / 2);
    return {.threshold = relative_threshold * mean / acceptance,
            .least_probability = floor_of_probability * probability,
            .survival = acceptance * probability};
}

double WeightModel::ceiling(const Roulette& roulette, double overweight) const {
    constexpr int bisections = 10;
    constexpr double greatest_logarithm = 16;
    const double unit = mean / acceptance;
    const double deviation = deviation_of(variance_of_ratio);
    const auto excess_above = [&](double log_ceiling) {
        return mean_over_integral(deviation_of(variance_of_estimate), roulette.threshold / unit, [&](double log_size) {
            const double z = (log_size - log_ceiling) / deviation;
            return normal_below(z + deviation / 2) - std::exp(log_ceiling - log_size) * normal_below(z - deviation / 2);
        });
    };
    double low = 0;
    double high = greatest_logarithm;
    for (int i = 0; i < bisections; ++i) (excess_above((low + high) / 2) > overweight ? low : high) = (low + high) / 2;
    return unit * std::exp((low + high) / 2);
}

double WeightModel::mean_square(const Roulette& roulette) const {
    const double unit = mean / acceptance;
    return mean * unit * std::exp(variance_of_ratio) *
           mean_over_integral(deviation_of(variance_of_estimate), roulette.threshold / unit,
                              [](double log_size) { return std::exp(log_size); });
}

Roulette WeightModel::best_roulette(double relative_cost, double overweight) const {
    constexpr double step = 1.3;
    const auto cost_of = [&](const Roulette& roulette) {
        return (1 + relative_cost * roulette.survival) * ceiling(roulette, overweight);
    };
    // The best threshold lies near the ceiling of the estimates alone.
    const WeightModel of_estimates{.mean = 1, .variance_of_estimate = variance_of_estimate};
    double threshold = of_estimates.ceiling({}, overweight) * step;
    Roulette best = roulette_at(threshold);
    for (double least_cost = cost_of(best); threshold > 1;) {
        const Roulette lower = roulette_at(threshold /= step);
        const double cost = cost_of(lower);
        if (cost >= least_cost) break;
        best = lower;
        least_cost = cost;
    }
    return best;
}

}  // namespace hemera
