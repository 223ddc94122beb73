// Cuts a kernel of one call into *phases*, each of which a core runs on a block of rows before the next (loop fission).
//
// A gather from a large table waits for memory, and a core looks too few instructions ahead to start many at once. So
// one phase computes the indices of a whole block, all of which are prefetched, and the next phase gathers.
#pragma once

#include <cstddef>
#include <vector>

#include "jit/ir/kernel.hpp"

namespace hemera::lists {

/// A gather from a table that no cache holds. The row's index is in a passed column, as an integer.
struct DistantGather {
    std::size_t table;
    std::size_t passed_column;
};

struct Phase {
    /// Loads and stores name columns, and parameters the kernel's own.
    std::vector<jit::Node> nodes;
    /// These are worth prefetching for the whole block before the phase starts.
    std::vector<DistantGather> distant_gathers;
};

struct Phases {
    /// A test's store is in the last.
    std::vector<Phase> phases;
    /// Values pass between phases in this many further columns, which follow the kernel's own.
    std::size_t passed_columns = 0;
};

/// `columns` is the number of the kernel's own. A test of pairs is never cut.
Phases phases_of(const jit::Kernel& kernel, std::size_t columns);

}  // namespace hemera::lists
