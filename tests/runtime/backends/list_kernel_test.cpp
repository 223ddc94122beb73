// Every back end runs the kernels of a plan on lists with the bits that IEEE 754 prescribes.

#include <algorithm>
#include <cmath>

#include "jit/ir/repetition.hpp"
#include "jit/ir/subroutine.hpp"
#include "list_plans.hpp"

namespace hemera::testing {
namespace {

using lists::Array;
using lists::Input;
using lists::ListTracer;

lists::Arrays<Reals> values_of(const Input& input) {
    return {input.list, input.arrays, Reals(input.arrays.size())};
}

/// Makes a judge of a function from the values of one row of the first input to those of the only output.
std::function<Lists(const Lists&)> row_by_row(const std::function<Numbers(const Numbers&)>& function) {
    return [function](const Lists& inputs) {
        Numbers values(inputs[0].size(), 1);
        ListValues results(function(values).size());
        for (std::size_t row = 0; row < inputs[0][0].size(); ++row) {
            for (std::size_t k = 0; k < values.size(); ++k) values[k] = inputs[0][k][row];
            for (auto array = results.begin(); const double result : function(values)) (array++)->push_back(result);
        }
        return Lists{results};
    };
}

std::vector<Lists> rough_cases(std::size_t arrays, const std::vector<std::size_t>& sizes) {
    Dice dice;
    std::vector<Lists> cases;
    for (const std::size_t size : sizes)
        std::ranges::generate(cases.emplace_back().emplace_back(arrays), [&] { return dice.rough_numbers(size); });
    return cases;
}

/// The first product has two uses, so the tracer does not fuse it, and no compiler may. The second is fused.
template <class Number>
Numbers rounded_once(const Numbers& row) {
    const auto x = static_cast<Number>(row[0]);
    const auto y = static_cast<Number>(row[1]);
    const auto z = static_cast<Number>(row[2]);
    const volatile Number product = x * y;
    return {product + z,
            product - x,
            std::fma(y, z, x),
            x / y,
            std::sqrt(std::abs(z)),
            std::floor(x),
            y / static_cast<Number>(0.3)};
}

TEST_P(Backend, ListKernelsRoundEachOperationOnce) {
    for (const bool is_single : {false, true}) {
        ListTracer plan;
        const Input input = plan.input(3);
        const auto results = plan.apply(values_of(input), {.is_single_precision = is_single}, [](const Reals& row) {
            const Real x = row[0];
            const Real y = row[1];
            const Real z = row[2];
            return Reals{x * y + z, x * y - x, y * z + x, x / y, sqrt(abs(z)), floor(x), y / parameter(0.3)};
        });
        plan.output(input.part, results.arrays);
        std::vector<Lists> cases = rough_cases(3, {awkward_sizes.begin(), awkward_sizes.end()});
        cases.push_back({{{1e-40, 1e-310, 0, 1e30}, {0.3, 0.7, 0, 1e30}, {1e-42, 1e-315, -0.0, 1}}});
        expect_as_judged(machine(), std::move(plan).finish(), cases,
                         row_by_row(is_single ? rounded_once<float> : rounded_once<double>));
    }
}

TEST_P(Backend, ListKernelsReadConstantsSizesAndEmptyArrays) {
    ListTracer plan;
    const Input input = plan.input(1);
    const Input other = plan.input(1);
    const lists::Constants squares({0, 1, 4, 9, 16, 25, 36, 49});
    const auto results = plan.map(input.list, [&](Real row) {
        const Integer bits = to_integer(input.arrays[0][row]);
        return Reals{squares[to_real((bits >> 37) & jit::integer(7))], other.arrays[0][0], plan.size_of(other.list),
                     plan.size_of(input.list) - row};
    });
    plan.output(input.part, results.arrays);

    const Numbers words = Dice().whole_numbers(300, 0x1p52);
    const auto judge = [](const Lists& inputs) {
        const Numbers& second = inputs[1][0];
        const std::size_t size = inputs[0][0].size();
        ListValues found{
            {}, Numbers(size, second.empty() ? 0 : second[0]), Numbers(size, static_cast<double>(second.size())), {}};
        for (const double word : inputs[0][0]) {
            const double index = std::fmod(std::floor(word / 0x1p37), 8);
            found[3].push_back(static_cast<double>(size - found[0].size()));
            found[0].push_back(index * index);
        }
        return Lists{found};
    };
    expect_as_judged(machine(), std::move(plan).finish(), {{{words}, {{7, 8}}}, {{words}, {{}}}}, judge,
                     /*may_join=*/false);
}

/// Counts the steps of the Collatz sequence from n. Each round of the outer loop takes all halvings in an inner one.
Real collatz_steps(Real start) {
    using State = std::array<Real, 2>;
    const auto is_even = [](Real n) { return equal(floor(n / 2) * 2, n); };
    Subroutine tripled([](Real n) { return 3 * n + 1; });
    return jit::repeat(State{start, 0}, 1000,
                       [&](State& outer) {
                           const Mask rises = !is_even(outer[0]) && outer[0] > 1;
                           outer = {select(rises, tripled.where(rises, outer[0]), outer[0]),
                                    outer[1] + select(rises, 1, 0)};
                           outer = jit::repeat(outer, 64, [&](State& inner) {
                                       const Mask falls = is_even(inner[0]);
                                       inner = {select(falls, inner[0] / 2, inner[0]), inner[1] + select(falls, 1, 0)};
                                       return !falls;
                                   }).state;
                           return equal(outer[0], 1);
                       })
        .state[1];
}

TEST_P(Backend, ListKernelsHaveLoopsCallsAndResultsThatNothingNeeds) {
    ListTracer plan;
    const Input input = plan.input(2);
    const auto results = plan.apply(values_of(input), {.inline_limit = 0}, [](const Reals& row) {
        Subroutine scaled([](Real x, Real factor) { return x * factor; });
        const Real steps = collatz_steps(row[0]);
        return Reals{scaled(row[1], parameter(3)), steps + 1, scaled(steps, parameter(5))};
    });
    const Array unneeded = plan.sort(results.arrays[1]).source;
    plan.prefix_sum(unneeded);
    plan.output(input.part, {results.arrays[0], results.arrays[2]});
    const lists::TracedPlan traced = std::move(plan).finish();
    ASSERT_EQ(traced.plan->steps.size(), 1);
    ASSERT_TRUE(traced.kernels[0].has_loops());

    std::vector<Lists> cases = rough_cases(2, {0, 1, 300, 70});
    for (Lists& inputs : cases) {
        for (double& start : inputs[0][0]) start = 1 + std::floor(std::abs(start));
    }
    expect_as_judged(machine(), traced, cases, row_by_row([](const Numbers& row) {
                         int steps = 0;
                         for (auto n = static_cast<std::uint64_t>(row[0]); n != 1; ++steps)
                             n = n % 2 == 0 ? n / 2 : 3 * n + 1;
                         return Numbers{3 * row[1], 5.0 * steps};
                     }));
}

/// OpenCL promises room for 128 arguments, and CUDA for 512.
TEST_P(Backend, ListKernelsHaveMoreArraysThanALaunchHasArguments) {
    const std::size_t arrays = GetParam() == "cuda" ? 520 : 130;
    ListTracer plan;
    const Input input = plan.input(arrays);
    const auto results = plan.map(input.list, [&](Real row) {
        Reals differences;
        for (std::size_t k = 0; k < arrays; ++k)
            differences.push_back(input.arrays[k][row] - input.arrays[(k + 1) % arrays][row]);
        return differences;
    });
    plan.output(input.part, results.arrays);
    expect_as_judged(machine(), std::move(plan).finish(), rough_cases(arrays, {3, 40}),
                     row_by_row([&](const Numbers& row) {
                         Numbers differences;
                         for (std::size_t k = 0; k < arrays; ++k) differences.push_back(row[k] - row[(k + 1) % arrays]);
                         return differences;
                     }));
}

}  // namespace
}  // namespace hemera::testing
