#pragma once

#include "device/device.hpp"
#include "dispatch/dispatcher.hpp"
#include "process/equivalence.hpp"
#include "process/skeleton.hpp"

namespace hemera {

struct BenchmarkResult {
    /// Each is one distinct amplitude at one point, summed over helicities and colours.
    double me_per_second;
    double operations_per_me;
    /// Tracing, and compiling or loading from the cache.
    double setup_seconds;
    /// Over the first points of each amplitude: it depends on the seed, and not on the machine.
    double mean_me2;
};

BenchmarkResult run_benchmark(const Model& model, const std::vector<AmplitudeClass>& classes, Widths widths,
                              double seconds, std::uint64_t seed, Device& device, const Dispatcher& dispatcher);

}  // namespace hemera
