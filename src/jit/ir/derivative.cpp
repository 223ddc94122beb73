#include "jit/ir/derivative.hpp"

#include <algorithm>
#include <functional>
#include <iterator>
#include <map>
#include <set>
#include <stdexcept>

#include "jit/ir/recording.hpp"

namespace hemera::jit {

namespace {

Real with_sign_of(Ref ref, Real value) {
    return sign_of(ref) != 0 ? -value : value;
}

/// Visits the nodes from the result back to the inputs, and applies the chain rule at each. The derivatives that it
/// builds are traced values themselves.
class BackwardPass {
  public:
    explicit BackwardPass(Real value) { add(value, 1, Mask(true)); }

    /// Returns the derivative with respect to each column that is read, keyed by the index of the node that loads it.
    std::map<std::size_t, Real> run() && {
        std::map<std::size_t, Real> by_column;
        while (!pending_.empty()) {
            const auto [index, adjoint] = *pending_.rbegin();
            pending_.erase(index);
            const Node node = graph_[ref_to(index)];
            if (node.op == Op::load) by_column[index] = adjoint.value;
            const auto given = recording_.derivatives.find(index);
            if (given == recording_.derivatives.end()) {
                pass_back(node, Real::from_ref(ref_to(index)), adjoint);
                continue;
            }
            for (const auto& [input, slope] : given->second) chain(at(input), at(slope), adjoint);
        }
        return by_column;
    }

  private:
    /// The derivative of the result with respect to one node. `is_used` is false at points where every select() on the
    /// way to the result takes the other side, and the derivative is 0 there.
    struct Adjoint {
        Real value = 0;
        Mask is_used{false};
    };

    /// The traced value of a node. A constant node becomes a constant again, so that it folds.
    Real at(Ref ref) const {
        const Node& node = graph_[ref];
        return node.op == Op::constant ? with_sign_of(ref, std::bit_cast<double>(node.bits())) : Real::from_ref(ref);
    }

    void add(Real input, Real change, Mask is_used) {
        if (input.is_constant() || change.is(0)) return;
        Adjoint& adjoint = pending_[index_of(input.ref())];
        adjoint = {adjoint.value + with_sign_of(input.ref(), change), adjoint.is_used || is_used};
    }

    /// Passes an adjoint on to an input with the derivative `slope`. The select() keeps an unused NaN out of the sum.
    void chain(Real input, Real slope, const Adjoint& adjoint) {
        const Real change = adjoint.value * slope;
        add(input, slope.is_constant() ? change : select(adjoint.is_used, change, 0), adjoint.is_used);
    }

    /// Passes an adjoint on to the side of a choice that each point takes.
    void branch(Mask condition, Real if_true, Real if_false, const Adjoint& adjoint) {
        add(if_true, select(condition, adjoint.value, 0), adjoint.is_used && condition);
        add(if_false, select(condition, 0, adjoint.value), adjoint.is_used && !condition);
    }

    void pass_back(const Node& node, Real result, const Adjoint& adjoint) {
        if (node.op == Op::cell) throw std::logic_error("a derivative does not pass through a subroutine or a loop");
        if (node.op == Op::select) return branch(Mask(Real::from_ref(node.a)), at(node.b), at(node.c), adjoint);
        const Real a = arity(node.op) > 0 ? at(node.a) : 0;
        const Real b = arity(node.op) > 1 ? at(node.b) : 0;
        const auto both = [&](Real by_a, const std::function<Real()>& by_b) {
            chain(a, by_a, adjoint);
            chain(b, by_b(), adjoint);
        };
        switch (node.op) {
            case Op::sqrt: return chain(a, 0.5 / result, adjoint);
            case Op::abs: return branch(a < 0, -a, a, adjoint);
            case Op::exp: return chain(a, result, adjoint);
            case Op::log: return chain(a, 1 / a, adjoint);
            case Op::sin: return chain(a, cos(a), adjoint);
            case Op::cos: return chain(a, -sin(a), adjoint);
            case Op::tan: return chain(a, 1 + square(result), adjoint);
            case Op::atan: return chain(a, 1 / (1 + square(a)), adjoint);
            case Op::add: return both(1, [] { return 1; });
            case Op::multiply:
                if (node.a == node.b) return chain(a, a, {2 * adjoint.value, adjoint.is_used});
                return both(b, [&] { return a; });
            case Op::divide: return both(1 / b, [&] { return -result * (1 / b); });
            case Op::min: return branch(a < b, a, b, adjoint);
            case Op::max: return branch(a > b, a, b, adjoint);
            case Op::atan2: return both(b / (square(a) + square(b)), [&] { return -a / (square(a) + square(b)); });
            case Op::pow: return both(b * pow(a, b - 1), [&] { return select(a > 0, result * log(a), 0); });
            default: return;  // The node is a leaf, or its value is piecewise constant.
        }
    }

    const Recording& recording_ = Recording::current();
    const Graph& graph_ = recording_.main;
    std::map<std::size_t, Adjoint> pending_;
};

}  // namespace

Reals gradient(Real value, const Reals& variables) {
    std::map<std::size_t, Real> by_column = BackwardPass(value).run();
    Reals derivatives;
    for (const Real& variable : variables) derivatives.push_back(by_column[index_of(variable.ref())]);
    return derivatives;
}

Real with_derivatives(Real value, const std::vector<PartialDerivative>& derivatives) {
    if (value.is_constant()) return value;
    auto& known = Recording::current().derivatives[index_of(value.ref())];
    known.clear();
    for (const auto& [input, slope] : derivatives) {
        const Ref input_ref = input.ref();
        known.emplace_back(input_ref, with_sign_of(value.ref(), slope).ref());
    }
    return value;
}

bool depends_on(Real value, const Reals& variables) {
    if (value.is_constant()) return false;
    const Graph& graph = Recording::current().main;
    for (std::set pending{index_of(value.ref())}; !pending.empty();) {
        const Ref ref = ref_to(pending.extract(std::prev(pending.end())).value());
        const Node node = graph[ref];
        if (node.op == Op::load && std::ranges::count(variables, ref, &Real::ref) > 0) return true;
        for (int k = 0; k < arity(node.op); ++k) pending.insert(index_of(node.field(k)));
    }
    return false;
}

}  // namespace hemera::jit
