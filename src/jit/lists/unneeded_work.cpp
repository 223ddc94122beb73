// Walks backwards through a plan, and keeps only what leads to an output.

#include <algorithm>
#include <set>
#include <utility>

#include "jit/ir/lowering.hpp"
#include "jit/lists/plan_passes.hpp"

namespace hemera::lists {

namespace {

using jit::Node;
using jit::Op;

/// Removes the stores to some columns from a kernel of one call, with all that only they need. The multiply-adds are
/// fused by now, so the other results keep their bits.
void drop_stores(jit::Kernel& kernel, const std::set<std::size_t>& columns) {
    if (!has_one_call(kernel)) return;
    jit::Routine& routine = kernel.routines[0];
    for (Node& node : routine.nodes) {
        if (node.op == Op::store && columns.contains(kernel.schedule[1 + node.b])) node = {};
    }
    routine.nodes = jit::without_dead_nodes(routine.nodes);
    std::erase_if(kernel.input_columns, [&](std::uint32_t column) {
        return std::ranges::none_of(routine.nodes, [&](const Node& node) {
            return node.op == Op::load && kernel.schedule[1 + node.a] == column;
        });
    });
    kernel.operations = routine.operations();
    std::erase_if(kernel.output_columns, [&](std::uint32_t column) { return columns.contains(column); });
}

void drop_unread_tables(jit::Kernel& kernel, KernelCall& call) {
    const std::vector<jit::Table> tables = std::exchange(kernel.tables, {});
    const std::vector<std::optional<ArrayId>> arrays = std::exchange(call.tables, {});
    for (jit::Routine& routine : kernel.routines) {
        for (Node& node : routine.nodes) {
            if (node.op != Op::gather && node.op != Op::stream && node.op != Op::broadcast) continue;
            const auto place = std::ranges::find(kernel.tables, tables[node.b]) - kernel.tables.begin();
            if (place == std::ssize(kernel.tables)) {
                kernel.tables.push_back(tables[node.b]);
                call.tables.push_back(arrays[node.b]);
            }
            node.b = static_cast<std::uint32_t>(place);
        }
    }
}

class NeedTracker {
  public:
    NeedTracker(Plan& plan, std::vector<jit::Kernel>& kernels)
        : plan_(plan), kernels_(kernels), needed_arrays_(plan.list_of.size()), needed_lists_(plan.lists) {}

    void run() && {
        Step after_last{};
        step_ = &after_last;
        for (const Exchange& output : plan_.outputs) {
            read(output.part);
            for (const ArrayId array : output.arrays) read(array);
        }
        std::vector<Step> kept;
        for (Step& step : plan_.steps | std::views::reverse) {
            step_ = &step;
            if (std::visit([&](auto& work) { return keep(work); }, step.work)) kept.push_back(std::move(step));
        }
        plan_.steps.assign(kept.rbegin(), kept.rend());
        kernels_ = std::move(kept_kernels_);
    }

  private:
    void read(ArrayId array) {
        if (!needed_arrays_[array]) step_->released.push_back(array);
        needed_arrays_[array] = true;
        needed_lists_[plan_.list_of[array]] = true;
    }

    void read(KernelCall& call) {
        jit::Kernel& kernel = kept_kernels_.emplace_back(std::move(kernels_[call.kernel]));
        call.kernel = kept_kernels_.size() - 1;
        drop_unread_tables(kernel, call);
        for (const std::optional<ArrayId>& array : call.tables) {
            if (array) read(*array);
        }
        for (const ArrayId array : call.loaded) read(array);
        for (const ListId list : call.sizes) needed_lists_[list] = true;
    }

    void make(ArrayId array) {
        step_->made.push_back(array);
        read(array);
    }

    /// Notes the arrays of a step that makes one array, if that is needed.
    bool keep_for(ArrayId result, const std::vector<ArrayId>& inputs) {
        if (!needed_arrays_[result]) return false;
        make(result);
        for (const ArrayId array : inputs) read(array);
        return true;
    }

    bool keep(Map& map) {
        std::set<std::size_t> unneeded;
        for (std::size_t i = 0; i < map.results.size(); ++i) {
            std::optional<ArrayId>& result = map.results[i];
            if (result && keep_for(*result, {})) continue;
            result.reset();
            unneeded.insert(map.call.result_column(i).index());
        }
        if (step_->made.empty()) return false;
        drop_stores(kernels_[map.call.kernel], unneeded);
        read(map.call);
        return true;
    }

    bool keep(Choose& choose) {
        if (!needed_lists_[step_->list]) return false;
        make(choose.source);
        read(choose.test);
        needed_lists_[choose.list] = true;
        return true;
    }

    bool keep(Expand& expand) {
        if (!needed_lists_[step_->list]) return false;
        make(expand.source);
        make(expand.partner);
        read(expand.first);
        read(expand.end);
        drop_stores(kernels_[expand.test.kernel], {});
        read(expand.test);
        return true;
    }

    bool keep(const Sort& sort) {
        if (!needed_lists_[step_->list]) return false;
        make(sort.source);
        make(sort.sorted_keys);
        read(sort.keys);
        return true;
    }

    bool keep(const Search& search) { return keep_for(search.found, {search.keys, search.queries}); }
    bool keep(const PrefixSum& sum) { return keep_for(sum.sums, {sum.values}); }
    bool keep(const Components& components) { return keep_for(components.labels, components.neighbours); }

    bool keep(Reduce& reduce) {
        std::erase_if(reduce.terms, [&](const Reduce::Term& term) { return !needed_arrays_[term.result]; });
        for (const Reduce::Term& term : reduce.terms) keep_for(term.result, {reduce.groups, term.values});
        return !reduce.terms.empty();
    }

    bool keep(Join& join) {
        if (!needed_lists_[step_->list]) return false;
        for (auto k = std::ssize(join.joined); k-- > 0;) {
            if (needed_arrays_[*(join.joined.begin() + k)]) continue;
            join.joined.erase(join.joined.begin() + k);
            for (std::vector<ArrayId>& piece : join.pieces) piece.erase(piece.begin() + k);
        }
        for (const ArrayId array : join.joined) make(array);
        for (const ArrayId array : join.pieces | std::views::join) read(array);
        for (const ListId list : join.lists) needed_lists_[list] = true;
        return true;
    }

    bool keep(const Multiply& multiply) {
        if (needed_lists_[step_->list]) needed_lists_[multiply.list] = true;
        return needed_lists_[step_->list];
    }

    Plan& plan_;
    std::vector<jit::Kernel>& kernels_;
    std::vector<jit::Kernel> kept_kernels_;
    std::vector<bool> needed_arrays_;
    std::vector<bool> needed_lists_;
    Step* step_ = nullptr;
};

}  // namespace

void drop_unneeded_work(Plan& plan, std::vector<jit::Kernel>& kernels) {
    NeedTracker(plan, kernels).run();
}

}  // namespace hemera::lists
