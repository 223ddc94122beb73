#include "jobs/fit/poisson.hpp"

#include <cmath>
#include <numbers>

namespace hemera {

namespace {

/// ln P(count | mean). Stirling's series serves for counts of which a factorial would be too large.
double log_poisson(double count, double mean) {
    if (count < 30) return count * std::log(mean) - mean - std::log(std::tgamma(count + 1));
    const double correction = (1 - 1 / (30 * count * count)) / (12 * count);
    return count - mean - count * std::log(count / mean) - std::log(2 * std::numbers::pi * count) / 2 - correction;
}

}  // namespace

/// A small mean counts the exponential waiting times that fit into it. A large one takes transformed rejection, with
/// the constants of Hoermann, Insurance Math. Econom. 12 (1993) 39.
double poisson_number(double mean, ItemRandom& random) {
    constexpr double least_mean_for_rejection = 30;
    if (mean < least_mean_for_rejection) {
        double count = 0;
        while ((mean += std::log(random())) > 0) ++count;
        return count;
    }
    const double b = 0.931 + 2.53 * std::sqrt(mean);
    const double a = -0.059 + 0.02483 * b;
    const double envelope = 1.1239 + 1.1328 / (b - 3.4);
    while (true) {
        const double u = random() - 0.5;
        const double from_end = 0.5 - std::abs(u);
        const double count = std::floor((2 * a / from_end + b) * u + mean + 0.43);
        if (count >= 0 && std::log(random() * envelope / (a / (from_end * from_end) + b)) <= log_poisson(count, mean))
            return count;
    }
}

}  // namespace hemera
