#pragma once

#include "weigh/weight_columns.hpp"

namespace hemera {

struct PointKernel {
    kernel::Kernel kernel;
    std::size_t dimensions;
    /// The values of a run.
    std::size_t given;
};

/// From random numbers to momenta, and to a cheap proxy of the integrand that has all its peaks. The proxy decides by
/// lot which points get the amplitudes and PDFs.
PointKernel trace_point_kernel(const Hypothesis& hypothesis, std::size_t point, std::size_t topology,
                               const WeightColumns& columns);

}  // namespace hemera
