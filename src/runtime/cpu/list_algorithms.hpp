// The steps of a plan on lists that run no kernel, for one core. jit/lists/list_plan.hpp defines their results.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "jit/lists/list_plan.hpp"

// A function with this mark is compiled for each kind of x86 vector unit, and the loader picks the best.
#if defined(__x86_64__) && !defined(__clang__)
#define HEMERA_FOR_EACH_VECTOR_UNIT [[gnu::target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")]]
#else
#define HEMERA_FOR_EACH_VECTOR_UNIT
#endif

namespace hemera::lists {

/// All arrays that these functions read must be followed by `padding` copies of their last value.
using Values = std::span<const double>;

/// Keeps the scratch memory of the algorithms from call to call.
class HostAlgorithms {
  public:
    void sort(Values keys, double* source, double* sorted_keys);
    void components(const std::vector<Values>& neighbours, double* labels);

    struct Term {
        Reduce::Operation operation;
        Values values;
        std::span<double> results;
    };
    void reduce(Values groups, const std::vector<Term>& terms);

  private:
    std::span<std::uint32_t> whole_numbers_of(Values values);

    std::vector<std::uint64_t> entries_;
    std::vector<std::uint32_t> counts_;
    std::vector<std::uint32_t> rows_;
    std::vector<std::uint32_t> parents_;
};

void search(Values keys, Values queries, double* found);

/// Writes first, first + 1, ... to `count` places, and to the rest of the last group of `padding` places.
void count_up(double first, std::size_t count, double* values);

}  // namespace hemera::lists
