// How a CPU hands the points of a test (a Choose or an Expand) to its kernel, and gets back those that have passed.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace hemera::lists {

/// A *group* is this many successive rows of a Choose, or successive partners of one row of an Expand.
constexpr std::size_t group_size = 8;

struct PairGroup {
    std::uint32_t row;
    std::uint32_t first_partner;
};

/// One run of a kernel on arrays in host memory, which must all have their padding.
struct HostLaunch {
    std::span<const std::span<const double>> tables;
    /// The arrays of the kernel's columns, from `first_loaded_column` on. A result that is not needed is null.
    std::span<double* const> columns;
    /// A test of pairs in single precision also gets its loaded arrays rounded to that.
    std::span<const float* const> rounded_columns{};
    std::span<const double> arguments;
    /// The rows to work on, or the groups of `pairs`. There is at least one, and `first` is a multiple of `group_size`.
    std::size_t first = 0;
    std::size_t end = 0;
    const PairGroup* pairs = nullptr;
    /// A test writes a byte for each group here, whose bit i is set if point i has passed. Lanes beyond the last row
    /// may pass too. Listing only the passed groups would be slower, since later loads wait for the address of each
    /// store.
    std::uint8_t* passed = nullptr;
};

}  // namespace hemera::lists
