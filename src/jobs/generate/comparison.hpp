// Compares two devices, or two precisions, point by point: both get the same random numbers, and their matrix elements,
// weights and decisions are set side by side.
#pragma once

#include <array>
#include <cstddef>
#include <filesystem>
#include <optional>

#include "physics/amplitude/precision.hpp"
#include "physics/setup/setup.hpp"
#include "runtime/dispatch/dispatcher.hpp"

namespace hemera {

/// The distribution of the relative differences in one quantity. The difference is infinite where the value is finite
/// on one side only.
struct Differences {
    static constexpr int lowest_decade = -16;

    /// The first bin counts differences below 1e-16, and the last those of 1 or more. Each other bin is one decade.
    std::array<std::size_t, 2 - lowest_decade> by_decade{};
    double median = 0;
    double percentile_99 = 0;
    double greatest = 0;
};

struct Comparison {
    std::size_t points = 0;
    /// The number of points that pass the cuts on both sides. `me2` and `weight` describe only these.
    std::size_t passing = 0;
    Differences me2;
    Differences weight;
    /// The relative difference of the sums of the weights.
    double integral = 0;
    /// The number of points that pass the cuts on one side only.
    std::size_t cut_flips = 0;
    /// The number of points that the reference would keep as events.
    std::size_t accepted = 0;
    /// The number of points that only one side would keep as events.
    std::size_t unweighting_flips = 0;
    /// The number of points that the tested side computed again in double precision.
    std::size_t redone = 0;
};

/// One side of a comparison. Its points are computed on the first device of the dispatcher.
struct ComparedSide {
    Dispatcher& dispatcher;
    Device& host;
    Precision precision;
};

/// Adapts a VEGAS grid on the reference side, and then runs the same trials of unweighting on both sides.
/// If `table` is given, that CSV file gets a row for each point.
Comparison compare(const Setup& setup, const ComparedSide& reference, const ComparedSide& tested, std::size_t points,
                   const std::optional<std::filesystem::path>& table, Reporter& reporter);

}  // namespace hemera
