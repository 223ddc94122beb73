// Plans how the threads of a GPU share the calls of a kernel.
//
// The workspace of a large amplitude is far too big for one thread's registers. So a block of threads takes only a few
// points, keeps their workspace in shared memory, and runs independent calls side by side:
//
// - The block goes through *steps*, with a barrier after each. No call depends on another of the same step.
// - In a step, each warp works through its own *records*. A record holds several calls of one routine, so the lanes of
//   the warp never diverge.
// - Each lane takes one of those calls for one point. With 32 lanes and 4 points, a record holds up to 8 calls.
//
// block_steps.hpp makes the steps, and block_workspace.hpp places the slices. The words are CUDA's. OpenCL calls
// a block a work-group, a thread a work-item, and shared memory local memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "jit/ir/kernel.hpp"

namespace hemera::jit {

/// The number of threads that a multiprocessor holds at once, if each takes 128 of its 65536 registers.
constexpr std::size_t resident_threads = 512;

/// What a device allows for one block.
struct BlockLimits {
    /// The number of threads in a warp, which is a power of two.
    std::size_t lanes;
    std::size_t threads;
    std::size_t shared_bytes;
};

/// The free choices of a plan.
struct BlockShape {
    /// The number of points that a block works on at once. It is a power of two, and at most the lanes of a warp.
    std::size_t points;
    /// The number of warps in a block.
    std::size_t warps;
    /// A call may start at most this many places after the first call that is still waiting. A greater distance keeps
    /// more lanes busy, but needs more workspace.
    std::size_t look_ahead;
};

/// The work of each warp of a block, and the memory that it needs.
struct BlockPlan {
    static constexpr std::uint32_t end_of_step = 0xffffffff;
    static constexpr unsigned call_count_shift = 24;

    BlockShape shape;
    std::size_t lanes;
    std::size_t cell_bytes;
    /// The number of workspace cells that one point needs. The cells of a block's points are interleaved.
    std::size_t cells = 0;
    /// Whether the workspace fits into shared memory. Otherwise it lies in global memory.
    bool is_shared = true;
    std::size_t steps = 0;
    /// The table that the GPU follows. Entry w is the index at which the list of warp w starts. That list holds, for
    /// each step, any number of records and then `end_of_step`. A record consists of these words:
    ///
    ///   - the routine's index, plus the number of calls shifted left by `call_count_shift`
    ///   - the record's length in words
    ///   - for each operand of the routine, its value in each of the `lanes / shape.points` calls
    std::vector<std::uint32_t> schedule{};
    /// The share of a warp's lanes that have a call, averaged over the arithmetic operations.
    double lanes_in_use = 1;
    /// The cycles that shared memory is busy, divided by those that it would take without bank conflicts.
    double bank_conflicts = 1;
    /// A rough estimate of a multiprocessor's clock cycles for one point. The shape with the fewest is chosen.
    double cycles = 0;

    std::size_t threads() const { return shape.warps * lanes; }
    /// The size of the workspace of one block.
    std::size_t workspace_bytes() const { return cells * shape.points * cell_bytes; }
};

/// Plans a kernel with the given shape, or else with the shape that promises to be fastest. A kernel of a single call
/// always gets one thread for each point.
BlockPlan plan_blocks(const Kernel& kernel, const BlockLimits& limits, std::optional<BlockShape> shape = {});

}  // namespace hemera::jit
