// Every back end repeats loops, compares integers, and gives the interpreter's bits in the kernels of a plan.

#include <cmath>
#include <numeric>

#include "backend.hpp"
#include "jit/ir/repetition.hpp"
#include "jit/ir/subroutine.hpp"
#include "jit/lists/list_tracer.hpp"

namespace hemera::testing {
namespace {

/// Applies a function to the numbers from 1 to 301.
ListValues applied_on(Device& device, bool is_single_precision, const std::function<Reals(Real)>& body) {
    lists::ListTracer tracer;
    const lists::Input input = tracer.input(1);
    const lists::Arrays<Real> numbers{input.list, input.arrays};
    tracer.output(input.part,
                  tracer.apply(numbers, {.is_single_precision = is_single_precision, .inline_limit = 0}, body).arrays);
    lists::TracedPlan traced = std::move(tracer).finish();
    const Recipe recipe{
        .columns = 0, .given = 0, .programs = device.load(std::move(traced.kernels)), .plan = traced.plan};
    std::vector<double> values(301);
    std::iota(values.begin(), values.end(), 1.0);
    Sweep sweep{.recipe = &recipe, .inputs = {{values}}};
    device.make_queue()->run_and_wait({&sweep});
    return sweep.outputs.at(0);
}

/// Takes square roots by Heron's method until one is below 2, or for three rounds.
Reals repeated_roots(Real number) {
    Subroutine improved([](Real root, Real x) { return (root + x / root) / 2; });
    const auto end = jit::repeat(number, 3, [&](Real& x) {
        x = jit::repeat(x, 50, [&](Real& root) { return abs((root = improved(root, x)) * root - x) < 1e-5 * x; }).state;
        return x < 2;
    });
    return {end.state, end.rounds, select(end.is_finished, 1, 0), end.state * end.state - sqrt(number)};
}

TEST_P(Backend, RepeatsNestedLoopsWithTheBitsOfTheInterpreter) {
    for (const bool is_single_precision : {false, true}) {
        const ListValues results = applied_on(device(), is_single_precision, repeated_roots);
        EXPECT_EQ(results, applied_on(*make_interpreter_device(), is_single_precision, repeated_roots));
        for (const auto& [number, rounds] : {std::pair(3, 1), {15, 2}, {17, 3}, {300, 3}}) {
            const auto row = static_cast<std::size_t>(number - 1);
            EXPECT_NEAR(results[0][row], std::pow(number, std::pow(0.5, rounds)), 1e-4);
            EXPECT_EQ(results[1][row], rounds);
            EXPECT_EQ(results[2][row], number < 256 ? 1 : 0);
        }
    }
}

TEST_P(Backend, ComparesIntegersWithoutSign) {
    const ListValues results = applied_on(device(), false, [](Real number) -> Reals {
        const Integer n = to_integer(number);
        const Integer less_40 = n + jit::integer(~std::uint64_t{39});
        return {select(less_40 < n, 1, 0), select(equal(less_40, jit::integer(3)), 1, 0),
                to_real(select(n < jit::integer(50), n, less_40))};
    });
    for (std::size_t n = 1; n <= results[0].size(); ++n) {
        EXPECT_EQ(results[0][n - 1], n >= 40 ? 1 : 0);
        EXPECT_EQ(results[1][n - 1], n == 43 ? 1 : 0);
        EXPECT_EQ(results[2][n - 1], static_cast<double>(n < 50 ? n : n - 40));
    }
}

}  // namespace
}  // namespace hemera::testing
