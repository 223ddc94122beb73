// Makes waveforms with pile-up and noise from a calorimeter's own description, for benchmarks and comparisons.
#pragma once

#include <cstdint>

#include "physics/calorimeter/calorimeter.hpp"

namespace hemera::pulses {

/// Returns `count` values for each sample. They have the first gain, and belong to the first row of the channel table.
/// Each series has random numbers of its own.
///
/// Half of the waveforms have a pulse in time, spread evenly in the logarithm from 1 to 3000 times the noise. Each
/// other crossing has one in three, spread exponentially with a mean of 5 times the noise.
std::vector<std::vector<double>> toy_waveforms(const Calorimeter& calorimeter, std::uint64_t seed, std::uint64_t series,
                                               std::size_t count);

}  // namespace hemera::pulses
