// Holds what has been traced of one kernel so far. Only the tracer and the linker use this header.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <unordered_map>
#include <utility>
#include <vector>

#include "jit/ir/kernel.hpp"

namespace hemera::jit {

/// A recording is the current one of its thread for as long as it lives. The traced types add their nodes to the
/// current recording.
struct Recording {
    /// One call of a subroutine. Its results are the cells of the slice whose number is the call's index in `calls`.
    struct Call {
        std::uint32_t routine;
        /// The call comes before the node of this index in the main graph.
        std::uint32_t position;
        /// The number of cells that the call writes.
        std::uint32_t results;
        /// The index in `operands` at which the call's operands start.
        std::uint32_t first_operand;
        /// If the call closes a loop, this is the index of the call that the loop follows. The two write the same
        /// slice, which is that of the earlier one.
        std::optional<std::uint32_t> loop_after{};
    };
    /// The index of a column, a parameter or a slice. If `is_main_node` is set, it is the index of a node of the main
    /// graph, for which the linker makes a slice.
    struct Operand {
        std::uint32_t index;
        bool is_main_node = false;
    };

    explicit Recording(bool inline_all);
    ~Recording();
    Recording(const Recording&) = delete;
    Recording& operator=(const Recording&) = delete;

    static Recording& current();
    static bool is_active();

    /// Each of these returns the index of what it was given, and adds it only if it is new.
    std::uint32_t add_routine(Routine routine);
    std::uint32_t add_parameter(double value);
    std::uint32_t add_table(const Table& table);

    /// Whether subroutines are expanded in place.
    bool inline_calls;
    Graph main;
    /// The graph that new nodes go to. It is the main graph, except while a subroutine is being traced.
    Graph* graph = &main;
    std::vector<Call> calls;
    std::vector<Operand> operands;
    std::vector<Routine> routines;
    std::vector<double> parameters;
    std::vector<Table> tables;
    /// While the body of a loop is traced, this is the mask of the points whose results will be discarded.
    std::optional<Ref> idle_points;
    /// The derivatives that with_derivatives() has set, keyed by the index of a node of the main graph. Each pair is a
    /// variable and the derivative with respect to it.
    std::unordered_map<std::size_t, std::vector<std::pair<Ref, Ref>>> derivatives;

  private:
    Recording* outer_;
    std::map<Routine, std::uint32_t> routine_numbers_;
    std::unordered_map<std::uint64_t, std::uint32_t> parameter_numbers_;
};

}  // namespace hemera::jit
