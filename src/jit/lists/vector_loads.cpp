// Finds how each value of a kernel varies along a vector of points, and reads arrays accordingly.

#include "jit/lists/plan_passes.hpp"

namespace hemera::lists {

namespace {

enum class Variation : std::uint8_t { none, rising_by_one, any };

Variation variation_of_column(std::size_t column, jit::KernelUse use) {
    if (use != jit::KernelUse::test_of_pairs)
        return column == row_column.index() ? Variation::rising_by_one : Variation::any;
    return column == row_column.index() ? Variation::none : Variation::rising_by_one;
}

}  // namespace

void use_vector_loads(jit::Kernel& kernel) {
    using jit::Op;
    if (!has_one_call(kernel)) return;
    std::vector<Variation> variations;
    for (jit::Node& node : kernel.routines[0].nodes) {
        const auto of_input = [&](int k) { return variations[jit::index_of(node.field(k))]; };
        const bool is_leaf = node.op == Op::constant || node.op == Op::parameter || node.op == Op::argument;
        Variation variation = is_leaf || arity(node.op) > 0 ? Variation::none : Variation::any;
        for (int k = 0; k < arity(node.op); ++k) {
            if (of_input(k) != Variation::none) variation = Variation::any;
        }
        if (node.op == Op::load) variation = variation_of_column(kernel.schedule[1 + node.a], kernel.use);
        if (node.op == Op::to_integer) variation = of_input(0);
        if (node.op == Op::gather && of_input(0) != Variation::any)
            node.op = of_input(0) == Variation::none ? Op::broadcast : Op::stream;
        variations.push_back(variation);
    }
}

}  // namespace hemera::lists
