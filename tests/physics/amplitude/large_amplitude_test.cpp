// Tests the factorisations that make large amplitudes cheap against the plain sums that they replace.
#include <cmath>
#include <complex>
#include <map>

#include "helpers.hpp"
#include "jit/ir/layout.hpp"
#include "physics/amplitude/nested_sums.hpp"
#include "physics/amplitude/tree_matrix_element.hpp"

namespace hemera::testing {
namespace {

using Number = RecursionPlan::Number;
using ProductWeights = std::map<std::size_t, Number>;

void add_multiplied_out(const std::vector<RecursionPlan::Term>& terms, Number factor,
                        const std::vector<RecursionPlan::Product>& products, ProductWeights& weights) {
    for (const RecursionPlan::Term& term : terms) {
        weights[term.product.value()] += factor * term.weight;
        add_multiplied_out(products[term.product].carried, factor * term.weight, products, weights);
    }
}

TEST(NestedSums, KeepEveryWeightWithFewerTerms) {
    // Product 2 has the weights of product 0 times 2 and of product 1 times -i. Product 3 differs from product 0 in a
    // sign, and product 4 is in another group.
    const Number i(0, 1);
    const std::vector<ProductWeights> rows{{{0, 1}, {2, 2}, {3, 1}, {4, 1}},
                                           {{0, -1}, {2, -2}, {3, 1}, {4, -1}},
                                           {{1, 1}, {2, -i}},
                                           {{1, 3}, {2, -3.0 * i}},
                                           {{2, 5}}};
    std::vector<RecursionPlan::Product> products(5);
    products[4].group = 1;
    std::vector<RecursionPlan::Coordinate> coordinates;
    for (const ProductWeights& row : rows) {
        RecursionPlan::Coordinate& coordinate = coordinates.emplace_back();
        for (const auto& [product, weight] : row) {
            coordinate.terms.push_back({ProductIndex(product), weight});
            ++products[product].uses;
        }
    }
    nest_sums(coordinates, products, ProductIndex(0));
    for (std::size_t k = 0; k < rows.size(); ++k) {
        ProductWeights weights;
        add_multiplied_out(coordinates[k].terms, 1, products, weights);
        EXPECT_EQ(weights, rows[k]) << "coordinate " << k;
    }
    EXPECT_EQ(products[2].uses, 3);
    EXPECT_EQ(products[0].carried.size(), 1);
    EXPECT_EQ(products[1].carried.size(), 1);
}

TEST(ColourSum, EqualsTheProductWithTheWholeMatrix) {
    for (const char* process : {"g g > t t~ g g g", "g g > t t~ g g g g", "g g > g g g g g", "u d > u d g g g g"}) {
        const RecursionPlan plan(Skeleton(standard_model(), expand(process).at(0)), SuppressedFlows::merged);
        const std::vector<std::vector<double>> gram = plan.basis.gram_matrix();
        const auto entry = [](std::size_t k) {
            const auto x = static_cast<double>(k + 1);
            return Number(std::sin(x * x), std::cos(3 * x));
        };
        double expected = 0;
        for (std::size_t j = 0; j < gram.size(); ++j) {
            for (std::size_t k = 0; k < gram.size(); ++k)
                expected += gram[j][k] * (entry(j) * std::conj(entry(k))).real();
        }
        Layout layout;
        const Column result = layout.column();
        const ColourSum sum(plan);
        const jit::Kernel traced = jit::trace([&] {
            std::vector<Tile> amplitudes(gram.size());
            for (std::size_t k = 0; k < gram.size(); ++k)
                amplitudes[k] = {{parameter(entry(k).real()), parameter(entry(k).imag())}};
            result.write(ColourSum::Tracer(sum).add_square(0, amplitudes));
        });
        Batch batch(layout.size(), 1);
        make_interpreter_device()->load_one(traced)->run(batch, {});
        EXPECT_NEAR(batch[result][0] / expected, 1, 1e-12) << process;
    }
}

TEST(Amplitude, OfManyGluonsTakesFewOperationsAndLittleCode) {
    const jit::Kernel traced =
        TreeMatrixElement(standard_model(), expand("g g > t t~ g g g")[0], {.has_beams_along_z = true})
            .kernel(AmplitudeColumns::alone(7));
    std::size_t operations_in_code = 0;
    for (const jit::Routine& routine : traced.routines) operations_in_code += routine.operations();
    EXPECT_LT(traced.operations, 660'000);
    EXPECT_LT(operations_in_code, 20'000);
}

}  // namespace
}  // namespace hemera::testing
