// Runs the kernels of a plan on lists on one core.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "runtime/cpu/host_device.hpp"
#include "runtime/cpu/list_memory.hpp"
#include "runtime/device/list_sizes.hpp"

namespace hemera::lists {

/// Each function reserves and writes the arrays of one step. Those that run a test return the number of rows that have
/// passed it, and stop early once that is above `room`.
class HostKernels {
  public:
    HostKernels(const Device& device, HostArrays& arrays) : device_(device), arrays_(arrays) {}

    void map(const Map& map, const Recipe& recipe, const ListSizes& sizes);
    std::size_t choose(const Choose& choose, const Recipe& recipe, const ListSizes& sizes, std::size_t room);
    std::size_t expand(const Expand& expand, const Recipe& recipe, const ListSizes& sizes, std::size_t room);

  private:
    /// Returns the launch of a kernel, without its rows.
    HostLaunch bound(const KernelCall& call, const Recipe& recipe, const ListSizes& sizes);
    std::span<const float* const> rounded(const std::vector<ArrayId>& loaded);
    void append(ArrayId array, std::size_t size, std::span<const std::int32_t> rows);

    const Device& device_;
    HostArrays& arrays_;
    const HostProgram* program_ = nullptr;
    std::vector<std::span<const double>> tables_;
    std::vector<double*> columns_;
    std::vector<double> arguments_;
    std::vector<float> floats_;
    std::vector<const float*> rounded_columns_;
};

}  // namespace hemera::lists
