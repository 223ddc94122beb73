// Follows a plan on lists (jit/lists/list_plan.hpp) on one core.
#pragma once

#include <span>

#include "runtime/cpu/list_algorithms.hpp"
#include "runtime/cpu/list_kernels.hpp"
#include "runtime/cpu/list_sort.hpp"

namespace hemera::lists {

class HostRunner {
  public:
    explicit HostRunner(const Device& device) : kernels_(device, arrays_) {}

    /// Gives sweeps of one recipe their outputs. They run one by one, which suits the cache, unless the recipe says
    /// otherwise.
    void run(std::span<Sweep* const> sweeps);

  private:
    void run_joined(std::span<Sweep* const> sweeps, LaunchClock& clock);
    void take_inputs(std::span<Sweep* const> sweeps, const ListSizes& sizes);
    /// Returns the number of rows of the step's list. If that is above `room`, the step has not been completed.
    std::size_t run_step(const Step& step, const Recipe& recipe, const ListSizes& sizes, std::size_t room);
    void run_algorithm(const Step& step, std::size_t rows);

    HostArrays arrays_;
    HostKernels kernels_;
    HostAlgorithms algorithms_;
    HostSorter sorter_;
};

}  // namespace hemera::lists
