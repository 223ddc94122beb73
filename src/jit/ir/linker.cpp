#include "jit/ir/linker.hpp"

#include <algorithm>
#include <functional>
#include <limits>
#include <queue>
#include <set>
#include <span>
#include <unordered_map>
#include <utility>

#include "jit/ir/lowering.hpp"
#include "jit/ir/workspace.hpp"

namespace hemera::jit {

namespace {

constexpr std::uint32_t none = std::numeric_limits<std::uint32_t>::max();

class Linker {
  public:
    explicit Linker(Recording& recording)
        : recording_(recording),
          nodes_(recording.main.nodes()),
          live_nodes_(nodes_.size()),
          live_calls_(recording.calls.size()),
          call_ends_(recording.calls.size()),
          slice_of_node_(nodes_.size(), none) {
        for (const Recording::Call& call : recording.calls) slice_sizes_.push_back(call.results);
    }

    Kernel run() && {
        mark_live();
        std::uint32_t start = 0;
        for (std::size_t i = 0; i < recording_.calls.size(); ++i) {
            if (!live_calls_[i]) continue;
            const Recording::Call& call = recording_.calls[i];
            add_segment(start, call.position);
            start = call.position;
            add_call(call);
            call_ends_[i] = kernel_.schedule.size();
        }
        add_segment(start, static_cast<std::uint32_t>(nodes_.size()));
        keep_used_routines();
        list_columns();
        place_slices();
        kernel_.parameters = std::move(recording_.parameters);
        kernel_.tables = std::move(recording_.tables);
        return std::move(kernel_);
    }

  private:
    std::span<const Recording::Operand> operands_of(const Recording::Call& call) const {
        return std::span(recording_.operands).subspan(call.first_operand, kinds_of(call).size());
    }
    const std::vector<OperandKind>& kinds_of(const Recording::Call& call) const {
        return recording_.routines[call.routine].operands;
    }

    void add_call(const Recording::Call& call) {
        const std::size_t start = kernel_.schedule.size();
        kernel_.schedule.push_back(call.routine);
        for (const Recording::Operand operand : operands_of(call)) {
            kernel_.schedule.push_back(operand.is_main_node ? slice_of_node_[operand.index] : operand.index);
        }
        if (!call.loop_after) return;
        Routine closing = recording_.routines[call.routine];
        closing.nodes.back().b = static_cast<std::uint32_t>(kernel_.schedule.size() - call_ends_[*call.loop_after]);
        kernel_.schedule[start] = recording_.add_routine(std::move(closing));
    }

    void give_slice(std::size_t node) {
        if (slice_of_node_[node] != none) return;
        slice_of_node_[node] = static_cast<std::uint32_t>(slice_sizes_.size());
        slice_sizes_.push_back(1);
    }

    /// Walks backwards through the nodes and calls, and marks those that an output needs. A value that is used beyond
    /// the next live call gets a slice, because it must pass from one routine to another.
    void mark_live() {
        std::vector<std::uint32_t> last_user(nodes_.size());
        std::size_t next_call = recording_.calls.size();
        std::size_t segment_end = nodes_.size();
        for (std::size_t i = nodes_.size(); i-- > 0;) {
            const Node& node = nodes_[i];
            if (has_effect(node.op)) live_nodes_[i] = true;
            if (live_nodes_[i]) {
                if (node.op == Op::cell) live_calls_[node.a] = true;
                if (arity(node.op) > 0 && last_user[i] >= segment_end) give_slice(i);
                for (int k = 0; k < arity(node.op); ++k) {
                    const std::size_t used = index_of(node.field(k));
                    live_nodes_[used] = true;
                    last_user[used] = std::max(last_user[used], static_cast<std::uint32_t>(i));
                }
            }
            if (next_call == 0 || recording_.calls[next_call - 1].position != i) continue;
            const Recording::Call& call = recording_.calls[--next_call];
            if (call.loop_after) live_calls_[next_call] = live_calls_[*call.loop_after];
            if (live_calls_[next_call]) {
                segment_end = i;
                mark_operands(call);
            }
        }
    }

    void mark_operands(const Recording::Call& call) {
        const std::vector<OperandKind>& kinds = kinds_of(call);
        for (std::size_t k = 0; k < kinds.size(); ++k) {
            const Recording::Operand operand = operands_of(call)[k];
            if (operand.is_main_node) {
                live_nodes_[operand.index] = true;
                give_slice(operand.index);
            } else if (kinds[k] == OperandKind::slice) {
                live_calls_[operand.index] = true;
            }
        }
    }

    /// Schedules the main graph's nodes from `start` up to `end`. A long run of plain copies is cut into short
    /// routines, which are mostly equal and so are compiled only once.
    void add_segment(std::uint32_t start, std::uint32_t end) {
        constexpr std::uint32_t copies_per_routine = 8;
        const auto is_copy = [](const Node& node) { return arity(node.op) == 0 || node.op == Op::store; };
        const bool only_copies = std::ranges::all_of(std::span(nodes_).subspan(start, end - start), is_copy);
        for (std::uint32_t at = start, copies = 0; only_copies && at < end; ++at) {
            if (nodes_[at].op == Op::store && ++copies % copies_per_routine == 0)
                add_routine(std::exchange(start, at + 1), at + 1);
        }
        add_routine(start, end);
    }

    /// Makes one routine of the main graph's nodes from `start` up to `end`. The routine reads values of earlier
    /// routines from their slices.
    void add_routine(std::uint32_t start, std::uint32_t end) {
        std::vector<Node> code;
        std::unordered_map<std::size_t, Ref> local;
        const auto emit = [&](std::size_t original, const Node& node) {
            code.push_back(node);
            return local[original] = ref_to(code.size() - 1);
        };
        const auto fetch = [&](std::size_t i) {
            if (const auto known = local.find(i); known != local.end()) return known->second;
            return emit(i, arity(nodes_[i].op) == 0 ? nodes_[i] : Node{Op::cell, nodes_[i].type, slice_of_node_[i]});
        };
        for (std::size_t i = start; i < end; ++i) {
            Node node = nodes_[i];
            if (!live_nodes_[i] || (arity(node.op) == 0 && slice_of_node_[i] == none)) continue;
            for (int k = 0; k < arity(node.op); ++k) {
                node.field(k) = fetch(index_of(node.field(k))) ^ sign_of(node.field(k));
            }
            const Ref value = emit(i, node);
            if (slice_of_node_[i] != none) code.push_back({Op::save, node.type, value, slice_of_node_[i]});
        }
        if (code.empty()) return;
        LoweredRoutine lowered = lower(code);
        kernel_.schedule.push_back(recording_.add_routine(std::move(lowered.routine)));
        kernel_.schedule.insert(kernel_.schedule.end(), lowered.sources.begin(), lowered.sources.end());
    }

    /// Moves the routines that are called into the kernel, numbered by first use, and counts the operations.
    void keep_used_routines() {
        std::vector<std::uint32_t> numbers(recording_.routines.size(), none);
        std::vector<std::size_t> operations;
        for (std::size_t at = 0; at < kernel_.schedule.size();) {
            const Routine& routine = recording_.routines[kernel_.schedule[at]];
            std::uint32_t& number = numbers[kernel_.schedule[at]];
            if (number == none) {
                number = static_cast<std::uint32_t>(kernel_.routines.size());
                kernel_.routines.push_back(routine);
                operations.push_back(routine.operations());
            }
            kernel_.schedule[at] = number;
            kernel_.operations += operations[number];
            at += 1 + routine.operands.size();
        }
    }

    void list_columns() {
        std::set<std::uint32_t> inputs;
        std::set<std::uint32_t> outputs;
        for (std::size_t i = 0; i < nodes_.size(); ++i) {
            if (nodes_[i].op == Op::load) inputs.insert(nodes_[i].a);
            if (nodes_[i].op == Op::store) outputs.insert(nodes_[i].b);
        }
        kernel_.input_columns.assign(inputs.begin(), inputs.end());
        kernel_.output_columns.assign(outputs.begin(), outputs.end());
    }

    /// Calls visit(place in the schedule) for each operand of a call that names a slice.
    template <class Visit>
    void for_each_slice(std::uint32_t routine, const std::uint32_t* operands, const Visit& visit) const {
        const std::vector<OperandKind>& kinds = kernel_.routines[routine].operands;
        const auto first = static_cast<std::size_t>(operands - kernel_.schedule.data());
        for (std::size_t k = 0; k < kinds.size(); ++k) {
            if (kinds[k] == OperandKind::slice) visit(first + k);
        }
    }

    /// For each slice, the place in the schedule up to which it is needed. That is its last mention, or the end of a
    /// loop that mentions it but did not make it, since the next round reads it again.
    std::vector<std::size_t> ends_of_slices() const {
        std::vector<std::size_t> starts(slice_sizes_.size());
        std::vector<std::size_t> ends(slice_sizes_.size());
        kernel_.for_each_call([&](std::uint32_t routine, const std::uint32_t* operands) {
            for_each_slice(routine, operands, [&](std::size_t at) {
                if (std::exchange(ends[kernel_.schedule[at]], at) == 0) starts[kernel_.schedule[at]] = at;
            });
            const Routine& called = kernel_.routines[routine];
            if (called.loop_length() == 0) return;
            const auto loop_end = static_cast<std::size_t>(operands - kernel_.schedule.data()) + called.operands.size();
            const std::size_t loop_start = loop_end - called.loop_length();
            for (std::size_t slice = 0; slice < ends.size(); ++slice) {
                if (starts[slice] < loop_start && ends[slice] >= loop_start) ends[slice] = loop_end;
            }
        });
        return ends;
    }

    /// Replaces each slice's number in the schedule by its first cell.
    void place_slices() {
        const std::vector<std::size_t> ends = ends_of_slices();
        std::vector<std::uint32_t> places(slice_sizes_.size(), none);
        WorkspaceAllocator workspace;
        using Ending = std::pair<std::size_t, std::uint32_t>;
        std::priority_queue<Ending, std::vector<Ending>, std::greater<>> endings;
        kernel_.for_each_call([&](std::uint32_t routine, const std::uint32_t* operands) {
            const auto first = static_cast<std::size_t>(operands - kernel_.schedule.data());
            for (; !endings.empty() && endings.top().first < first; endings.pop())
                workspace.give_back(places[endings.top().second], slice_sizes_[endings.top().second]);
            for_each_slice(routine, operands, [&](std::size_t at) {
                const std::uint32_t slice = kernel_.schedule[at];
                if (places[slice] == none) {
                    places[slice] = workspace.take(slice_sizes_[slice]);
                    endings.emplace(ends[slice], slice);
                }
                kernel_.schedule[at] = places[slice];
            });
        });
        kernel_.workspace = workspace.size();
    }

    Recording& recording_;
    const std::vector<Node>& nodes_;
    std::vector<bool> live_nodes_;
    std::vector<bool> live_calls_;
    /// For each call that has been scheduled, the place in the schedule that follows it.
    std::vector<std::size_t> call_ends_;
    /// For each node of the main graph, the slice that holds its value, or `none`.
    std::vector<std::uint32_t> slice_of_node_;
    /// The number of cells in each slice. Slice i holds the results of call i, and those of single nodes follow.
    std::vector<std::uint32_t> slice_sizes_;
    Kernel kernel_;
};

}  // namespace

Kernel link(Recording& recording) {
    return Linker(recording).run();
}

}  // namespace hemera::jit
