// The stable sort of a plan on lists, for one core.
//
// It divides the keys into buckets by their leading bits, again and again. In a small bucket, vector comparisons count
// the keys below each one, which gives its place without a branch.
#pragma once

#include "runtime/cpu/list_loops.hpp"

namespace hemera::lists {

/// Keeps its scratch memory from call to call.
class HostSorter {
  public:
    void sort(Values keys, double* source, double* sorted_keys);

  private:
    /// Sorts the entries of `from` by the lowest `bits` of their keys. The result is in `other` if `changes_place` is
    /// set, and else in `from`. Both are overwritten.
    void sort_entries(std::span<std::uint64_t> from, std::uint64_t* other, int bits, bool changes_place);

    std::vector<std::uint64_t> entries_;
};

}  // namespace hemera::lists
