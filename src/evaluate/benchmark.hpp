#pragma once

#include "amplitude/precision.hpp"
#include "gpu/cuda_report.hpp"
#include "machine/machine.hpp"
#include "process/equivalence.hpp"

namespace hemera {

struct BenchmarkSettings {
    Widths widths;
    Precision precision;
    double seconds;
    std::uint64_t seed;
    /// As 90 for sm_90. The kernels are also compiled for these, which needs no GPU.
    std::vector<int> cuda_architectures{};
};

struct BenchmarkResult {
    /// Each is one distinct amplitude at one point, summed over helicities and colours.
    double me_per_second;
    double operations_per_me;
    /// Tracing, and compiling or loading from the cache.
    double setup_seconds;
    /// Over the first points of each amplitude: it depends on the seed, and not on the machine.
    double mean_me2;
    /// Each with its subprocess.
    std::vector<std::pair<std::string, gpu::CudaReport>> cuda_kernels{};
};

/// Every rank calls it, and rank 0 gets the result.
std::optional<BenchmarkResult> run_benchmark(const Model& model, const std::vector<AmplitudeClass>& classes,
                                             const BenchmarkSettings& settings, Machine& machine);

}  // namespace hemera
