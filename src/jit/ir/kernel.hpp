// A traced function of many points, in the form that every back end takes.
//
// A kernel is a few routines of straight-line code, and a schedule that lists their calls. Each call names its
// operands: the columns, parameters and slices of the workspace that it works on. The workspace is the scratch memory
// of one point. A cell of it holds one number, and a slice is a run of cells that one call writes.
//
// A call may close a loop, by going back to an earlier call of the schedule. Loops nest, and never overlap otherwise.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "jit/ir/batch.hpp"
#include "jit/ir/column.hpp"
#include "jit/ir/graph.hpp"

namespace hemera::jit {

/// A launch, which is one execution of a kernel on a batch, can pass this many numbers to it.
constexpr std::size_t most_arguments = 4;

/// An array that a kernel can index, such as a PDF grid. Its owner may change the numbers between launches, and must
/// then call Device::update().
using Table = std::shared_ptr<const std::vector<double>>;

/// This stands for a table that is given anew with each launch.
inline const Table launch_table = nullptr;

/// What an operand of a routine names: a slice of the workspace, an entry of Kernel::parameters, or a column.
enum class OperandKind : std::uint8_t { slice, parameter, column };

/// Straight-line code. Where a node names a slice, parameter or column, it gives an index into `operands`, so that each
/// call can supply its own.
struct Routine {
    std::vector<Node> nodes;
    std::vector<OperandKind> operands;

    /// The number of arithmetic operations for one point. A multiply-add counts as one.
    std::size_t operations() const;
    /// If the routine closes a loop, this is the number of entries that the loop takes in the schedule, up to the last
    /// operand of the routine's own call. Otherwise it is 0.
    std::size_t loop_length() const { return !nodes.empty() && nodes.back().op == Op::repeat ? nodes.back().b : 0; }
    auto operator<=>(const Routine&) const = default;
};

/// How a kernel gets its points. All but the first belong to the steps of a plan on lists (jit/lists/list_plan.hpp).
enum class KernelUse : std::uint8_t { batch, values_of_rows, test_of_rows, test_of_pairs };

struct Kernel {
    std::vector<Routine> routines;
    /// The calls in order. Each is a routine's index, followed by one number for each of that routine's operands.
    std::vector<std::uint32_t> schedule;
    std::vector<double> parameters;
    std::vector<Table> tables;
    /// The indices of the columns that the kernel reads and writes, each in ascending order.
    std::vector<std::uint32_t> input_columns;
    std::vector<std::uint32_t> output_columns;
    /// The number of cells that one point needs to pass values between calls.
    std::size_t workspace = 0;
    /// The number of arithmetic operations for one point, summed over all calls. A loop counts once.
    std::size_t operations = 0;
    /// If set, points whose value in this column is zero are left as they are.
    std::optional<Column> condition;
    /// Whether the arithmetic is done in floats. Columns and parameters remain doubles. Such a kernel has no integers
    /// or tables.
    bool is_single_precision = false;
    /// Whether every back end must round each node once, as IEEE 754 says, and fuse only the multiply-adds. Results
    /// then agree bit for bit, apart from the signs of zeros and NaNs, unless the kernel calls elementary functions.
    bool is_exact = false;
    KernelUse use = KernelUse::batch;

    bool has_loops() const { return std::ranges::any_of(routines, &Routine::loop_length); }

    /// Calls visit(routine index, operands) once for each call, in order.
    template <class Visit>
    void for_each_call(Visit&& visit) const {
        for (std::size_t at = 0; at < schedule.size(); at += 1 + routines[schedule[at]].operands.size()) {
            visit(schedule[at], schedule.data() + at + 1);
        }
    }
};

/// The numbers that the kernel finds in one of its tables when it runs on this batch.
inline std::span<const double> values_of_table(const Kernel& kernel, std::size_t number, const Batch& batch) {
    if (!batch.bound_tables.empty()) return batch.bound_tables[number];
    return kernel.tables[number] == launch_table ? batch.table : *kernel.tables[number];
}

}  // namespace hemera::jit
