// Places the slices of a block's workspace so that its warps seldom meet a bank conflict.
//
// Shared memory has 32 banks of four bytes, and serves one row of 128 bytes in a cycle. A cell of all the block's
// points takes a part of a row, which is here called its *bank*. The calls of a record read the same cell of different
// slices at once. That takes one cycle for each row of lanes if those slices start in different banks, and else
// several.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "jit/printers/block_steps.hpp"

namespace hemera::jit {

constexpr std::size_t bytes_in_row_of_banks = 128;

struct SlicePlaces {
    /// The first cell of each slice.
    std::vector<std::uint32_t> first_cells;
    /// The size of the workspace.
    std::size_t cells = 0;
};

/// Places each slice for the steps from its writer to its last reader, in whichever bank is free.
SlicePlaces place_tightly(const CallGraph& graph, std::span<const BlockStep> steps);

/// Knows which slices the lanes of a warp access at once.
class BankTraffic {
  public:
    /// `banks` is the number of cells in a row. `accesses[r][k]` is the number of cells that routine r reads or writes
    /// in its operand k.
    BankTraffic(const CallGraph& graph, std::span<const BlockStep> steps,
                std::span<const std::vector<std::uint32_t>> accesses, std::size_t banks);

    /// Places the slices so that few of those which are accessed at once share a bank. This takes more cells than
    /// place_tightly().
    SlicePlaces place_apart() const;
    /// The cycles that all accesses take with these places.
    double cycles(const SlicePlaces& places) const;

  private:
    /// The distinct slices that one row of lanes accesses at once, and how often it does so.
    struct Meeting {
        std::size_t first;
        std::uint32_t count;
        std::uint32_t accesses;
    };

    std::span<const std::uint32_t> slices_of(const Meeting& meeting) const {
        return std::span(slices_).subspan(meeting.first, meeting.count);
    }
    /// Gives each slice its bank by greedy colouring of the graph of meetings.
    std::vector<std::uint32_t> choose_banks() const;

    const CallGraph& graph_;
    std::span<const BlockStep> steps_;
    std::uint32_t banks_;
    std::vector<Meeting> meetings_;
    std::vector<std::uint32_t> slices_;
};

}  // namespace hemera::jit
