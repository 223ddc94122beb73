#pragma once

#include <array>
#include <vector>

#include "kernel/traced.hpp"

namespace hemera::kernel {

/// Philox4x32-10 (Salmon, Moraes, Dror and Shaw, SC11). Each word holds 32 bits.
std::array<Integer, 4> philox(std::array<Integer, 4> counter, std::array<Integer, 2> key);

/// Names a sequence of random points. Different names share no random number.
struct RandomStream {
    std::uint64_t seed = 0;
    std::uint32_t phase = 0;
    std::uint32_t item = 0;

    /// The launch arguments that uniform_numbers() reads.
    using Arguments = std::array<double, 4>;
    Arguments arguments() const;
};

/// `count` numbers in (0, 1) that depend only on the launch's RandomStream and on `point` (below 2^32).
std::vector<Real> uniform_numbers(Real point, std::size_t count);

}  // namespace hemera::kernel
