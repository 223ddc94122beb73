// The first kernel of a weight's integrand, which goes from random numbers to parton momenta and to the proxy.
//
// The *proxy* is a cheap estimate of the integrand that has all its peaks: it has the exact Jacobian and transfer
// functions, but simple shapes in place of the PDFs and the amplitude. It trains the VEGAS grid. It also decides by
// Russian roulette which few points are *kept*, and only those get the PDFs and amplitudes of kept_kernels.hpp.
#pragma once

#include "jit/ir/kernel.hpp"
#include "jobs/mem/off_shell.hpp"
#include "jobs/mem/weight_columns.hpp"

namespace hemera {

/// A part of a topology's integral that has its own variables: the whole integral, or one side of an OffShellSplit.
struct IntegrationRegion {
    std::optional<OffShellSplit> split{};
    bool is_off_shell = false;
};

std::vector<IntegrationRegion> regions_of(const Hypothesis& hypothesis, std::size_t topology);

/// Names one integrand of a hypothesis.
struct IntegrandChoice {
    std::size_t scan_point;
    std::size_t topology;
    const IntegrationRegion& region;
};

struct PointKernel {
    jit::Kernel kernel;
    /// This kernel writes the likelihoods under all detectors but the first, at the kept points. It is absent if the
    /// hypothesis has only one detector.
    std::optional<jit::Kernel> other_detectors;
    /// The number of integration variables.
    std::size_t dimensions;
    /// The number of values that the host must give for each run of points (see GivenValues).
    std::size_t given;
};

PointKernel trace_point_kernel(const Hypothesis& hypothesis, const IntegrandChoice& choice,
                               const WeightColumns& columns);

}  // namespace hemera
