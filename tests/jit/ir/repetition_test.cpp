// Loops and exact arithmetic give what plain C++ gives, in the interpreter and with every vector width of the CPU.

#include "jit/ir/repetition.hpp"

#include <cmath>
#include <numeric>

#include "helpers.hpp"
#include "jit/ir/derivative.hpp"
#include "jit/ir/expansion.hpp"
#include "jit/ir/kernel_bytes.hpp"
#include "jit/ir/subroutine.hpp"
#include "jit/printers/block_plan.hpp"

namespace hemera {
namespace {

constexpr Column loop_input{0};
constexpr ColumnRange loop_results{Column(1), 3};

/// Runs a kernel on the numbers from 1 to 77, and expects each device to give what `judge` gives.
void expect_on_cpu(const jit::Kernel& kernel, const std::function<std::vector<double>(int)>& judge) {
    for (const auto& device : testing::all_devices()) {
        Batch batch(1 + loop_results.size(), 77);
        std::iota(batch[loop_input], batch[loop_input] + batch.size(), 1.0);
        device->load_one(kernel)->run(batch, {});
        for (std::size_t point = 0; point < batch.size(); ++point) {
            const std::vector<double> expected = judge(static_cast<int>(point) + 1);
            for (std::size_t k = 0; k < expected.size(); ++k)
                ASSERT_EQ(batch[loop_results[k]][point], expected[k]) << device->description() << ", point " << point;
        }
    }
}

Real collatz_step(Real n) {
    return select(equal(2 * floor(n / 2), n), n / 2, 3 * n + 1);
}

int collatz_step(int n) {
    return n % 2 == 0 ? n / 2 : 3 * n + 1;
}

TEST(Repetition, FreezesFinishedPointsAndStopsAtTheLimit) {
    jit::Kernel kernel = jit::trace([] {
        const auto end = jit::repeat(loop_input.read(), 20, [](Real& n) { return equal(n = collatz_step(n), 1); });
        loop_results[0].write(end.state);
        loop_results[1].write(end.rounds);
        loop_results[2].write(select(end.is_finished, 1, 0));
    });
    const auto judge = [](int n) {
        int rounds = 1;
        for (n = collatz_step(n); n != 1 && rounds < 20; ++rounds) n = collatz_step(n);
        return std::vector<double>{1.0 * n, 1.0 * rounds, n == 1 ? 1.0 : 0.0};
    };
    expect_on_cpu(kernel, judge);
    expect_on_cpu(jit::expanded(jit::kernel_from(jit::kernel_bytes(kernel))), judge);
    kernel.is_single_precision = true;
    expect_on_cpu(kernel, judge);
}

TEST(Repetition, CarriesValuesThatSwapPlacesOrSigns) {
    struct Turning {
        Real x;
        Real y;
        Real left;
        Mask is_odd;
    };
    const jit::Kernel kernel = jit::trace([] {
        const auto end =
            jit::repeat(Turning{-3, loop_input.read(), loop_input.read(), Mask(false)}, 100, [](Turning& now) {
                now = {-now.y, now.x, now.left - 1, !now.is_odd};
                return now.left < 1;
            });
        loop_results[0].write(end.state.x);
        loop_results[1].write(end.state.y);
        loop_results[2].write(select(end.state.is_odd, 1, 0));
    });
    expect_on_cpu(kernel, [](int n) {
        double x = -3;
        double y = n;
        for (int i = 0; i < n; ++i) y = std::exchange(x, -y);
        return std::vector<double>{x, y, 1.0 * (n % 2)};
    });
}

/// The values from before each loop are last named early in its body, so later slices could take their places.
TEST(Repetition, NestsAroundSubroutinesAndKeepsEarlierValues) {
    const auto body = [] {
        Subroutine step([](Real n) { return collatz_step(n); });
        Subroutine twice([](Real n) { return 2 * n; });
        const Real last = floor(loop_input.read() / 8) + 2;
        const Real offset = twice(loop_input.read());
        const auto outer = jit::repeat(Reals{0, 0}, 100, [&](Reals& now) {
            const Mask is_last = now[0] + 1 >= last;
            const Real weight = now[0] + 3;
            const auto inner = jit::repeat(Reals{offset + now[0], 0}, 30, [&](Reals& walk) {
                const Real sum = twice(walk[1] + weight) / 2;
                const Mask is_large = walk[0] > 50;
                walk = {step(walk[0]), sum + select(is_large, twice.where(is_large, walk[0]), 0)};
                return equal(walk[0], 1);
            });
            now = {now[0] + 1, now[1] + twice(inner.state[1]) + inner.rounds};
            return is_last;
        });
        loop_results[0].write(outer.state[1]);
    };
    const auto judge = [](int n) {
        double total = 0;
        for (int round = 0; round < n / 8 + 2; ++round) {
            for (int walk = 2 * n + round, steps = 0; steps < 30 && (steps == 0 || walk != 1); ++steps) {
                total += 2 * (round + 3 + (walk > 50 ? 2 * walk : 0)) + 1;
                walk = collatz_step(walk);
            }
        }
        return std::vector{total};
    };
    expect_on_cpu(jit::trace(body), judge);
    expect_on_cpu(jit::trace(body, 10000), judge);
}

TEST(Repetition, IsDroppedIfNothingNeedsIt) {
    const jit::Kernel kernel = jit::trace([] {
        jit::repeat(loop_input.read(), 5, [](Real& n) { return (n *= 2) > 10; });
        loop_results[0].write(loop_input.read() + 1);
    });
    EXPECT_FALSE(kernel.has_loops());
    EXPECT_EQ(kernel.operations, 1);
}

TEST(Repetition, RefusesWhatItCannotDo) {
    const auto doubled = [](Real x) { return jit::repeat(x, 5, [](Real& n) { return (n *= 2) > 10; }).state; };
    const auto expect_refusal = [](const std::function<void()>& body) {
        EXPECT_THROW(jit::trace(body), std::logic_error);
    };
    expect_refusal([&] { Subroutine{doubled}(loop_input.read()); });
    expect_refusal([&] { jit::gradient(doubled(loop_input.read()), {loop_input.read()}); });
    expect_refusal([] { jit::repeat(Reals{1}, 5, [](Reals& list) { return list.emplace_back(2) > 1; }); });
    expect_refusal([] {
        jit::repeat(Real(1), 5, [](Real& n) {
            loop_results[0].write(n);
            return n > 0;
        });
    });
    const jit::Kernel kernel = jit::trace([&] { loop_results[0].write(doubled(loop_input.read())); });
    EXPECT_THROW(jit::plan_blocks(kernel, {}), std::logic_error);
}

template <class Number>
void expect_exact_arithmetic() {
    jit::Kernel kernel = jit::trace([] {
        const Real x = sqrt(loop_input.read());
        const Real shared = x * 0.1;
        loop_results[0].write(x * x - loop_input.read());
        loop_results[1].write(shared - x / 10);
        loop_results[2].write(shared);
    });
    kernel.is_exact = true;
    kernel.is_single_precision = std::is_same_v<Number, float>;
    expect_on_cpu(kernel, [](int n) {
        const Number x = std::sqrt(static_cast<Number>(n));
        const volatile Number shared = x * static_cast<Number>(0.1);
        return std::vector<double>{std::fma(x, x, static_cast<Number>(-n)), shared - x / 10, shared};
    });
}

TEST(ExactKernel, FusesItsMultiplyAddsAndNothingElse) {
    expect_exact_arithmetic<double>();
    expect_exact_arithmetic<float>();
}

TEST(Integers, CompareAsUnsignedWithEveryWidth) {
    const jit::Kernel kernel = jit::trace([] {
        const Integer n = to_integer(loop_input.read());
        const Integer wrapped = n + jit::integer(~std::uint64_t{39});
        loop_results[0].write(select(wrapped < n, 1, 0));
        loop_results[1].write(select(equal(wrapped, jit::integer(3)), 1, 0));
        loop_results[2].write(to_real(select(n < jit::integer(50), n, wrapped)));
    });
    expect_on_cpu(kernel,
                  [](int n) { return std::vector{n >= 40 ? 1.0 : 0, n == 43 ? 1.0 : 0, n < 50 ? n : n - 40.0}; });
}

}  // namespace
}  // namespace hemera
