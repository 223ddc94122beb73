// Searches, components and reductions of a plan on lists, for one core. jit/lists/list_plan.hpp defines their results.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "runtime/cpu/list_loops.hpp"

namespace hemera::lists {

/// Keeps the scratch memory of the algorithms from call to call.
class HostAlgorithms {
  public:
    void components(const std::vector<Values>& neighbours, double* labels);

    struct Term {
        Reduce::Operation operation;
        Values values;
        std::span<double> results;
    };
    void reduce(Values groups, std::span<const Term> terms);

  private:
    std::span<std::int32_t> whole_numbers_of(Values values);

    std::vector<std::int32_t> rows_;
    std::vector<std::int32_t> parents_;
    jit::AlignedBuffer combined_;
};

void search(Values keys, Values queries, double* found);

}  // namespace hemera::lists
