#include "jit/lists/phases.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "jit/ir/workspace.hpp"

namespace hemera::lists {

namespace {

using jit::index_of;
using jit::Node;
using jit::Op;
using jit::Ref;

/// A table with more entries than this does not stay in a level-2 cache from one event to the next.
constexpr std::size_t most_entries_cached = 1 << 14;

class PhaseCutter {
  public:
    PhaseCutter(const jit::Kernel& kernel, std::size_t columns)
        : tables_(kernel.tables),
          nodes_(kernel.routines[0].nodes),
          columns_(columns),
          phase_(nodes_.size()),
          last_use_(nodes_.size()),
          is_free_(nodes_.size()) {
        for (Node& node : nodes_) {
            if (node.op == Op::load || node.op == Op::parameter) node.a = kernel.schedule[1 + node.a];
            if (node.op == Op::store) node.b = kernel.schedule[1 + node.b];
        }
        if (kernel.use == jit::KernelUse::test_of_pairs) return;
        place_early();
        delay_unary_nodes();
    }

    Phases run() && {
        Phases phases;
        column_.resize(nodes_.size());
        for (std::size_t phase = 0; phase <= std::ranges::max(phase_); ++phase) phases.phases.push_back(written(phase));
        phases.passed_columns = passed_.size();
        return phases;
    }

  private:
    template <class Visit>
    void for_each_input(std::size_t i, const Visit& visit) const {
        for (int k = 0; k < arity(nodes_[i].op); ++k) visit(index_of(nodes_[i].field(k)));
    }

    bool is_distant(std::size_t i) const {
        const Node& node = nodes_[i];
        return node.op == Op::gather && tables_[node.b]->size() > most_entries_cached && !is_free_[index_of(node.a)];
    }

    /// Puts each node into the first phase that has its inputs. A distant gather comes one later.
    void place_early() {
        for (std::size_t i = 0; i < nodes_.size(); ++i) {
            const Op op = nodes_[i].op;
            is_free_[i] = arity(op) == 0 || op == Op::to_integer || op == Op::stream || op == Op::broadcast;
            for_each_input(i, [&](std::size_t input) {
                is_free_[i] = is_free_[i] && is_free_[input];
                phase_[i] = std::max(phase_[i], phase_[input]);
            });
            if (is_distant(i)) ++phase_[i];
        }
    }

    /// A node with at most one input to pass on moves to its first user, since several often share that input.
    void delay_unary_nodes() {
        std::vector<std::size_t> first_use(nodes_.size(), std::numeric_limits<std::size_t>::max());
        for (std::size_t i = nodes_.size(); i-- > 0;) {
            int passed_inputs = 0;
            for_each_input(i, [&](std::size_t input) { passed_inputs += is_free_[input] ? 0 : 1; });
            if (passed_inputs <= 1 && nodes_[i].op != Op::store) phase_[i] = first_use[i];
            for_each_input(i, [&](std::size_t input) {
                first_use[input] = std::min(first_use[input], phase_[i] - (is_distant(i) ? 1 : 0));
                last_use_[input] = std::max(last_use_[input], phase_[i]);
            });
        }
    }

    Phase written(std::size_t phase) {
        moved_.assign(nodes_.size(), unmoved);
        for (std::size_t i = 0; i < nodes_.size(); ++i) {
            if (phase_[i] != phase || is_free_[i]) continue;
            if (is_distant(i)) result_.distant_gathers.push_back({nodes_[i].b, column_[index_of(nodes_[i].a)]});
            const Ref value = computed(i);
            if (last_use_[i] <= phase) continue;
            column_[i] = passed_.take(1);
            result_.nodes.push_back(
                {Op::store, nodes_[i].type, value, static_cast<std::uint32_t>(columns_ + column_[i])});
        }
        for (std::size_t i = 0; i < nodes_.size(); ++i) {
            if (!is_free_[i] && phase_[i] < phase && last_use_[i] == phase) passed_.give_back(column_[i], 1);
        }
        return std::exchange(result_, {});
    }

    Ref computed(std::size_t i) {
        for_each_input(i, [&](std::size_t input) {
            if (moved_[input] != unmoved) return;
            if (is_free_[input]) return static_cast<void>(computed(input));
            emit(input, {Op::load, nodes_[input].type, static_cast<std::uint32_t>(columns_ + column_[input])});
        });
        return emit(i, jit::with_moved_inputs(nodes_[i], moved_));
    }

    Ref emit(std::size_t i, const Node& node) {
        result_.nodes.push_back(node);
        return moved_[i] = jit::ref_to(result_.nodes.size() - 1);
    }

    static constexpr Ref unmoved = ~Ref{0};

    const std::vector<jit::Table>& tables_;
    std::vector<Node> nodes_;
    std::size_t columns_;
    std::vector<std::size_t> phase_;
    std::vector<std::size_t> last_use_;
    /// Whether a node is a constant or a plain read of memory, which each phase repeats for itself.
    std::vector<bool> is_free_;
    /// The passed column of each node that a later phase needs.
    std::vector<std::uint32_t> column_;
    jit::WorkspaceAllocator passed_;
    std::vector<Ref> moved_;
    Phase result_;
};

}  // namespace

Phases phases_of(const jit::Kernel& kernel, std::size_t columns) {
    return PhaseCutter(kernel, columns).run();
}

}  // namespace hemera::lists
