#include "physics/amplitude/nested_sums.hpp"

#include <algorithm>
#include <numeric>
#include <optional>
#include <span>
#include <utility>

namespace hemera {

namespace {

/// The weight with which a product enters a coordinate.
struct ProductUse {
    std::size_t coordinate;
    RecursionPlan::Number weight;
};
using ProductUses = std::vector<ProductUse>;

/// If `weights`, which has an entry for each coordinate, is a multiple of the uses' weights at all their coordinates,
/// this gives the factor.
std::optional<RecursionPlan::Number> common_ratio(const std::vector<RecursionPlan::Number>& weights,
                                                  const ProductUses& uses) {
    if (std::ranges::any_of(uses, [&](const ProductUse& use) { return weights[use.coordinate] == 0.0; }))
        return std::nullopt;
    const RecursionPlan::Number ratio = RecursionPlan::snapped(weights[uses[0].coordinate] / uses[0].weight);
    const bool is_common = std::ranges::all_of(uses, [&](const ProductUse& use) {
        return RecursionPlan::snapped(weights[use.coordinate] / (ratio * use.weight)) == 1.0;
    });
    return is_common ? std::optional(ratio) : std::nullopt;
}

}  // namespace

void nest_sums(std::vector<RecursionPlan::Coordinate>& coordinates, std::vector<RecursionPlan::Product>& products,
               ProductIndex first) {
    const std::span own = std::span(products).subspan(first.value());
    std::vector<ProductUses> uses(own.size());
    for (std::size_t i = 0; i < coordinates.size(); ++i) {
        for (const RecursionPlan::Term& term : coordinates[i].terms)
            uses[term.product.value() - first.value()].push_back({i, term.weight});
        coordinates[i].terms.clear();
    }
    // A product can only be carried by one that comes before it in this order, so none carries itself.
    std::vector<std::size_t> by_uses(own.size());
    std::iota(by_uses.begin(), by_uses.end(), 0);
    std::ranges::stable_sort(by_uses, {}, [&](std::size_t i) { return uses[i].size(); });

    // Each possible carrier is listed under its first coordinate.
    std::vector<std::vector<std::size_t>> carriers_from(coordinates.size());
    std::vector<RecursionPlan::Number> weights(coordinates.size());
    for (const std::size_t i : by_uses) {
        const ProductIndex product(first.value() + i);
        std::vector<std::size_t> carriers;
        for (const ProductUse& use : uses[i]) {
            weights[use.coordinate] = use.weight;
            std::ranges::copy(carriers_from[use.coordinate], std::back_inserter(carriers));
        }
        // The carrier that saves most terms is tried first.
        std::ranges::sort(carriers, std::greater(), [&](std::size_t k) { return std::pair(uses[k].size(), k); });
        for (const std::size_t k : carriers) {
            const auto ratio = own[k].group == own[i].group ? common_ratio(weights, uses[k]) : std::nullopt;
            if (!ratio) continue;
            own[k].carried.push_back({product, *ratio});
            own[i].uses -= uses[k].size() - 1;
            for (const ProductUse& use : uses[k]) weights[use.coordinate] = 0;
        }
        for (const ProductUse& use : uses[i]) {
            if (std::exchange(weights[use.coordinate], 0) != 0.0)
                coordinates[use.coordinate].terms.push_back({product, use.weight});
        }
        if (uses[i].size() > 1) carriers_from[uses[i][0].coordinate].push_back(i);
    }
    // A coordinate is scaled by its first weight. In the order of the products, that leaves most others 1 or -1.
    for (RecursionPlan::Coordinate& coordinate : coordinates)
        std::ranges::sort(coordinate.terms, {}, &RecursionPlan::Term::product);
}

}  // namespace hemera
