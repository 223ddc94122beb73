#include "jit/x86/list_routine.hpp"

#include <algorithm>
#include <optional>

#include "jit/ir/lowering.hpp"
#include "jit/lists/plan_passes.hpp"
#include "jit/lists/test_groups.hpp"

namespace hemera::x86 {

namespace {

using jit::Node;
using jit::Op;
using jit::Ref;

/// More gathers than this overlap well enough, and those of a second vector would only be spilled.
constexpr std::ptrdiff_t most_gathers_doubled = 12;

bool needs_convention(const Node& node) {
    constexpr std::array operations{Op::exp, Op::log,   Op::sin,  Op::cos,  Op::tan,   Op::atan,
                                    Op::pow, Op::atan2, Op::cell, Op::save, Op::guard, Op::repeat};
    return std::ranges::count(operations, node.op) > 0;
}

class ListRewriter {
  public:
    ListRewriter(const std::vector<Node>& nodes, jit::KernelUse use, std::size_t tables, std::size_t lanes)
        : nodes_(nodes), tables_(tables), lanes_(lanes), registers_(nodes_.size()) {
        result_.use = use;
        const bool is_doubled = is_test() || std::ranges::count(nodes, Op::gather, &Node::op) <= most_gathers_doubled;
        result_.points = is_doubled ? lists::group_size : lanes;
        moved_.resize(result_.points / lanes);
    }

    ListRoutine run() && {
        for (std::size_t i = 0; i < nodes_.size(); ++i) {
            registers_[i] = register_of(nodes_[i]);
            for (std::size_t copy = 0; copy < moved_.size(); ++copy) moved_[copy].push_back(rewritten(nodes_[i], copy));
        }
        result_.routine = {jit::without_dead_nodes(graph_.nodes()), {}};
        return std::move(result_);
    }

  private:
    bool is_test() const { return result_.use != jit::KernelUse::values_of_rows; }
    bool is_of_pairs() const { return result_.use == jit::KernelUse::test_of_pairs; }
    std::uint32_t array_of_column(std::uint32_t column) const {
        return static_cast<std::uint32_t>(tables_ + column - lists::first_loaded_column);
    }
    std::optional<Gpr> register_of_input(const Node& node) const {
        return jit::sign_of(node.a) == 0 ? registers_[jit::index_of(node.a)] : std::nullopt;
    }

    /// The register that holds the first lane of the node's value, which is then a row.
    std::optional<Gpr> register_of(const Node& node) {
        if (node.op == Op::load && node.a < lists::first_loaded_column)
            return node.a == lists::row_column.index() ? row_register : partner_register;
        if (node.op != Op::to_integer) return std::nullopt;
        if (const std::optional<Gpr> reg = register_of_input(node)) return reg;
        constexpr std::array spare{rcx, rdx};
        const Node& source = nodes_[jit::index_of(node.a)];
        if (source.op != Op::broadcast || jit::sign_of(node.a) != 0 || result_.named_rows.size() == spare.size())
            return std::nullopt;
        const std::optional<Gpr> index = register_of_input(source);
        if (!index) return std::nullopt;
        const Gpr reg = spare[result_.named_rows.size()];
        result_.named_rows.push_back({reg, {Access::Kind::number, source.b, *index, source.c}});
        return reg;
    }

    std::uint32_t place_of(const Access& access) {
        const auto place = std::ranges::find(result_.accesses, access) - result_.accesses.begin();
        if (place == std::ssize(result_.accesses)) result_.accesses.push_back(access);
        return static_cast<std::uint32_t>(place);
    }
    Ref load(const Access& access, jit::Type type = jit::Type::real) {
        return graph_.intern({Op::load, type, place_of(access)});
    }
    Ref real(Op op, Ref a, Ref b = 0) { return graph_.intern({op, jit::Type::real, a, b}); }

    Ref row_numbers(Gpr reg, std::uint32_t first_lane) {
        const Ref first = real(Op::to_real, load({.kind = Access::Kind::index, .index = reg}, jit::Type::integer));
        if (is_of_pairs() && reg == row_register) return first;
        const Ref rows = real(Op::add, first, load({.kind = Access::Kind::lane_numbers, .offset = first_lane}));
        return is_of_pairs() ? rows : real(Op::min, rows, real(Op::argument, last_row_argument));
    }

    /// A test's result is 1 or 0, which is mostly chosen by a mask.
    Ref mask_of(Ref result) {
        const Node choice = graph_[result];
        const auto is = [&](Ref ref, double value) {
            return graph_[ref] == Node::constant(jit::Type::real, std::bit_cast<std::uint64_t>(value));
        };
        if (choice.op == Op::select && is(choice.b, 1) && is(choice.c, 0)) return choice.a;
        return graph_.intern({Op::less, jit::Type::mask, graph_.intern(Node::constant(jit::Type::real, 0)), result});
    }

    /// The next few gathers at the same index are done at once, while its lanes are in general-purpose registers.
    Ref gather_with_next(const Node& original, const Node& moved) {
        constexpr int most_at_once = 4;
        const std::size_t nodes_before = graph_.nodes().size();
        const Ref result = graph_.intern(moved);
        int gathers = graph_.nodes().size() > nodes_before ? 1 : most_at_once;
        for (const Node* next = &original + 1; next != nodes_.data() + nodes_.size() && gathers < most_at_once;
             ++next) {
            if (next->op != Op::gather || next->a != original.a) continue;
            graph_.intern({Op::gather, next->type, moved.a, next->b, next->c});
            ++gathers;
        }
        return result;
    }

    Ref rewritten(const Node& original, std::size_t copy) {
        const auto first_lane = static_cast<std::uint32_t>(copy * lanes_);
        Node node = jit::with_moved_inputs(original, moved_[copy]);
        const std::optional<Gpr> index = arity(node.op) > 0 ? register_of_input(original) : std::nullopt;
        if (node.op == Op::stream && index) return load({Access::Kind::vector, node.b, *index, node.c + first_lane});
        if (node.op == Op::broadcast && index) return load({Access::Kind::number, node.b, *index, node.c});
        if (node.op == Op::load) {
            const std::optional<Gpr> reg = register_of(original);
            if (reg) return row_numbers(*reg, first_lane);
            if (is_of_pairs() && !lists::is_read_at_partner(node.a))
                return load({Access::Kind::number, array_of_column(node.a), row_register});
            return load({Access::Kind::vector, array_of_column(node.a), is_of_pairs() ? partner_register : row_register,
                         first_lane});
        }
        if (node.op == Op::gather) return gather_with_next(original, node);
        if (node.op != Op::store) return graph_.intern(node);
        if (is_test()) node.a = mask_of(node.a);
        node.b = place_of(
            {is_test() ? Access::Kind::mask : Access::Kind::vector, array_of_column(node.b), row_register, first_lane});
        return graph_.append(node);
    }

    const std::vector<Node>& nodes_;
    std::size_t tables_;
    std::size_t lanes_;
    std::vector<std::optional<Gpr>> registers_;
    /// For each vector of a run, the new place of each node.
    std::vector<std::vector<Ref>> moved_;
    jit::Graph graph_;
    ListRoutine result_{};
};

}  // namespace

bool has_list_routines(const jit::Kernel& kernel) {
    return kernel.use != jit::KernelUse::batch &&
           (!kernel.is_single_precision || kernel.use == jit::KernelUse::test_of_pairs) &&
           lists::has_one_call(kernel) && std::ranges::none_of(kernel.routines[0].nodes, needs_convention);
}

ListRoutine list_routine(const std::vector<Node>& nodes, jit::KernelUse use, std::size_t tables, std::size_t lanes) {
    return ListRewriter(nodes, use, tables, lanes).run();
}

}  // namespace hemera::x86
