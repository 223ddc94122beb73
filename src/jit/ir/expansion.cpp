#include "jit/ir/expansion.hpp"

#include <algorithm>
#include <utility>

#include "jit/ir/lowering.hpp"

namespace hemera::jit {

namespace {

/// Sorts the inputs of a sum or product and takes a common sign out, so that equal expressions become equal nodes.
/// Returns the sign that was taken out.
Ref normalise(Node& node) {
    if (node.op != Op::multiply && node.op != Op::multiply_add && node.op != Op::add) return 0;
    if (index_of(node.b) < index_of(node.a)) std::swap(node.a, node.b);
    const Ref sign = sign_of(node.op == Op::add ? node.a : node.a ^ node.b);
    node.a = unsigned_ref(node.a);
    node.b = node.op == Op::add ? node.b ^ sign : unsigned_ref(node.b);
    if (node.op == Op::multiply_add) node.c ^= sign;
    return sign;
}

bool has_guard(const Routine& routine) {
    return std::ranges::count(routine.nodes, Op::guard, &Node::op) > 0;
}

}  // namespace

bool is_expandable(const Kernel& kernel) {
    return kernel.workspace > 0 && !kernel.has_loops() && std::ranges::none_of(kernel.routines, has_guard);
}

Kernel expanded(Kernel kernel) {
    if (!is_expandable(kernel)) return kernel;
    Graph graph;
    // These hold the new node for each cell of the workspace, and for each node of the current call.
    std::vector<Ref> cells(kernel.workspace);
    std::vector<Ref> values;
    std::vector<std::uint32_t> stores_so_far(kernel.output_columns.empty() ? 0 : kernel.output_columns.back() + 1);
    const auto place = [&](Node node, const std::uint32_t* operands) -> Ref {
        node = with_moved_inputs(node, values);
        switch (node.op) {
            case Op::cell: return cells[operands[node.a] + node.b];
            case Op::save: return cells[operands[node.b] + node.c] = node.a;
            case Op::store: ++stores_so_far[node.b = operands[node.b]]; return graph.append(node);
            case Op::parameter: node.a = operands[node.a]; return graph.intern(node);
            case Op::load:
                node.a = operands[node.a];
                // The count in the free field keeps loads before and after a store from being shared.
                node.c = node.a < stores_so_far.size() ? stores_so_far[node.a] : 0;
                return graph.intern(node);
            default: {
                const Ref sign = normalise(node);
                return graph.intern(node) ^ sign;
            }
        }
    };
    kernel.for_each_call([&](std::uint32_t routine, const std::uint32_t* operands) {
        values.clear();
        for (const Node& node : kernel.routines[routine].nodes) values.push_back(place(node, operands));
    });

    LoweredRoutine whole = with_numbered_operands(without_dead_nodes(graph.nodes()));
    kernel.operations = whole.routine.operations();
    kernel.routines = {std::move(whole.routine)};
    kernel.schedule = std::move(whole.sources);
    kernel.schedule.insert(kernel.schedule.begin(), 0);
    kernel.workspace = 0;
    return kernel;
}

}  // namespace hemera::jit
