// Counts differences by their order of magnitude.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>

namespace hemera {

struct DecadeHistogram {
    static constexpr int lowest_decade = -12;
    static constexpr int highest_decade = 2;

    /// The first bin counts the differences below 1e-12, and the last those of 100 or more. Each other is one decade.
    std::array<std::size_t, highest_decade - lowest_decade + 2> by_decade{};
    double greatest = 0;

    /// Counts the absolute value. NaN, which stands for a missing result, is left out.
    void add(double difference) {
        if (std::isnan(difference)) return;
        const double decade = std::floor(std::log10(std::abs(difference)));
        ++by_decade.at(static_cast<std::size_t>(std::clamp<double>(decade, lowest_decade - 1, highest_decade) + 1 -
                                                lowest_decade));
        greatest = std::max(greatest, std::abs(difference));
    }
};

}  // namespace hemera
