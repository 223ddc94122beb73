#include "numerics/density/scope.hpp"

#include <utility>

#include "core/support/interrupt.hpp"

namespace hemera {

Reals edges_of(const AxisBox& box) {
    Reals edges;
    for (const Interval& side : box) edges.insert(edges.end(), side.begin(), side.end());
    return edges;
}

Bin PanelSum::bin_with(const Reals& edges) const {
    Bin bin{{}, points};
    for (std::size_t i = 0; const auto& [column, intervals] : region) {
        bin.sides[column] = {edges[i], edges[i + 1]};
        i += 2;
    }
    return bin;
}

Real Scope::shared(Key key, const Compute& compute) {
    if (!sharer) return compute();
    // Values that are only steps towards this one need not be shared themselves.
    const auto outer = std::exchange(sharer, nullptr);
    const Real value = outer(key, compute);
    sharer = outer;
    return value;
}

Real Scope::summed(Key key, const PanelSum& sum) {
    return shared(key, [&] { return summer ? summer(key, sum) : unrolled(sum); });
}

Real Scope::unrolled(const PanelSum& sum) {
    Real total = 0;
    for (const AxisBox& box : panels_of(sum.region, sum.panels)) {
        throw_if_interrupted();
        total += sum.term(*this, sum.bin_with(edges_of(box)));
    }
    return total;
}

}  // namespace hemera
