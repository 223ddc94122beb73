// Rewrites the kernel of a step on lists, so that it reaches arrays through general-purpose registers.
//
// The row is a plain number in a register, and so is a partner, or a row that an array names for all lanes. Each read
// or write at such a row becomes an *access* to memory. The routine may also do two vectors at once. They then share
// what is the same in all lanes, and hide each other's latency.
#pragma once

#include <cstdint>
#include <vector>

#include "jit/ir/kernel.hpp"
#include "jit/x86/encoder.hpp"

namespace hemera::x86 {

constexpr Gpr row_register = rsi;
constexpr Gpr partner_register = rdi;

/// What a load or store of the routine does.
struct Access {
    enum class Kind : std::uint8_t {
        /// Successive numbers of an array, or one for all lanes.
        vector,
        number,
        /// The integer in the register `index`, for all lanes.
        index,
        /// The numbers `offset`, `offset` + 1, and so on.
        lane_numbers,
        /// A store of a test's mask, whose first lane becomes bit `offset`.
        mask,
    };

    Kind kind;
    /// The kernel's tables come first, and then its columns from `first_loaded_column` on.
    std::uint32_t array = 0;
    Gpr index = row_register;
    std::uint32_t offset = 0;

    auto operator<=>(const Access&) const = default;
};

/// Fills a register with the row that an array names.
struct NamedRow {
    Gpr reg;
    Access source;
};

struct ListRoutine {
    jit::KernelUse use;
    /// The column of a load or store is a place in `accesses`.
    jit::Routine routine;
    std::vector<Access> accesses;
    /// These are loaded in order, before the routine runs.
    std::vector<NamedRow> named_rows;
    /// The number of points that one run of the routine does.
    std::size_t points;
};

/// The routine's last launch argument is the last row, which the lanes beyond it repeat.
constexpr std::uint32_t last_row_argument = jit::most_arguments;

/// Whether the kernel is a step on lists that has one call and needs no library. Only a test of pairs may be in single
/// precision.
bool has_list_routines(const jit::Kernel& kernel);

/// Rewrites one of the kernel's phases (jit/lists/phases.hpp). Only the last phase of a test has that use. `lanes` is
/// the number of points in a vector.
ListRoutine list_routine(const std::vector<jit::Node>& nodes, jit::KernelUse use, std::size_t tables,
                         std::size_t lanes);

}  // namespace hemera::x86
