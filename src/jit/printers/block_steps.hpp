// Sorts the calls of a kernel into the steps and records that block_plan.hpp describes, by list scheduling (Graham,
// Bell Syst. Tech. J. 45 (1966) 1563).
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "jit/printers/block_plan.hpp"
#include "jit/printers/call_graph.hpp"

namespace hemera::jit {

/// Calls of one routine that a warp makes at once.
struct BlockRecord {
    std::size_t warp;
    std::uint32_t routine;
    /// The calls' places in CallGraph::calls.
    std::vector<std::uint32_t> calls;
};

struct BlockStep {
    std::vector<BlockRecord> records{};
    /// The time that the busiest warp takes.
    double latency = 0;
};

struct StepRules {
    BlockShape shape;
    std::size_t calls_per_record;
    /// Whether a record that is not full waits for further calls of its routine within the look-ahead. That keeps more
    /// lanes busy, but may leave warps idle.
    bool fills_records;
};

/// `latencies` has the time that a record of each routine takes. Of the calls whose inputs are ready, the earliest in
/// the kernel's own order goes first, which keeps the workspace small.
std::vector<BlockStep> sort_into_steps(const CallGraph& graph, std::span<const double> latencies,
                                       const StepRules& rules);

}  // namespace hemera::jit
