// The x86 machine code gives the interpreter's results bit for bit, also when it must spill registers.

#include <cmath>
#include <numeric>
#include <random>
#include <thread>

#include "helpers.hpp"
#include "jit/ir/expansion.hpp"
#include "jit/ir/layout.hpp"
#include "jit/ir/subroutine.hpp"

namespace hemera::testing {
namespace {

struct TangleColumns : Layout {
    Column x = column();
    Column y = column();
    ColumnRange results = range(150);
};
constexpr TangleColumns tangle_columns;

struct TangleOptions {
    unsigned seed;
    bool is_single;
    /// Whether there are calls of a subroutine, with more slices than the processor has general-purpose registers.
    bool has_calls;
};

/// Makes a random kernel with far more live values than there are registers. Its operations round alike on all
/// hardware.
jit::Kernel tangle(const TangleOptions& options) {
    const auto table = std::make_shared<const std::vector<double>>(std::vector{0.5, -1.25, 2.0, 0.75, -3.0, 1.5});
    std::mt19937 random(options.seed);
    const auto step = [&](const Reals& values, std::mt19937& dice) {
        const auto pick = [&] {
            const Real value =
                dice() % 8 == 0 ? 0.25 * static_cast<double>(1 + dice() % 9) : values[dice() % values.size()];
            return dice() % 2 == 0 ? value : -value;
        };
        const std::array<Real, 3> x{pick(), pick(), pick()};
        switch (dice() % (options.is_single ? 8 : 10)) {
            case 0: return x[0] + x[1];
            case 1: return min(x[0], x[1]) * max(x[1], x[2]);
            case 2: return x[0] / (sqrt(abs(x[1])) + 1);
            case 3: return select(x[0] < x[1] || !(x[2] <= x[0]), x[2], x[0]);
            case 4: return select(equal(floor(x[0]), floor(x[1])), x[1], x[2]);
            case 8: return gather(table, to_integer(floor(min(abs(values[0] + x[0]), 3))), dice() % 3);
            case 9: return broadcast(table, to_integer(floor(abs(jit::argument(0)) * 0x1p-30) + 1), dice() % 3);
            default: return x[0] * x[1] + x[2];
        }
    };
    jit::Kernel traced = jit::trace([&] {
        Subroutine mix([&](Reals values) {
            std::mt19937 dice(options.seed);
            for (int i = 0; i < 80; ++i) values.push_back(clamp(step(values, dice), -4, 4));
            return Reals(values.end() - 40, values.end());
        });
        Reals values{tangle_columns.x.read(), tangle_columns.y.read(), parameter(0.3), jit::argument(1)};
        for (int i = 1; i <= 600; ++i) {
            values.push_back(i % 3 == 0 ? clamp(step(values, random), -4, 4) : step(values, random));
            if (!options.has_calls || i % 30 != 0) continue;
            Reals inputs{tangle_columns.y.read(), parameter(i)};
            while (inputs.size() < 20) inputs.push_back(values[random() % values.size()]);
            std::ranges::copy(mix(inputs), std::back_inserter(values));
        }
        for (std::size_t i = 0; i < tangle_columns.results.size(); ++i)
            tangle_columns.results[i].write(values[random() % values.size()]);
    });
    traced.is_single_precision = options.is_single;
    return traced;
}

TEST(MachineCode, RoundsAsTheInterpreterDoes) {
    constexpr std::size_t points = 21;
    const auto run = [](Device& device, const jit::Kernel& traced) {
        Batch batch(tangle_columns.size(), points);
        for (std::size_t i = 0; i < 2 * points; ++i)
            batch[i % 2 == 0 ? tangle_columns.x : tangle_columns.y][i / 2] =
                2 * std::sin(static_cast<double>(7 * i + 1));
        device.load_one(traced)->run(batch, std::array{0.0, -0.7});
        std::vector<double> results;
        for (std::size_t i = 0; i < tangle_columns.results.size(); ++i)
            std::copy_n(batch[tangle_columns.results[i]], points, std::back_inserter(results));
        return results;
    };
    for (unsigned seed = 0; seed < 12; ++seed) {
        jit::Kernel traced = tangle({.seed = seed, .is_single = seed % 3 == 2, .has_calls = seed % 4 > 0});
        const std::vector<double> expected = run(*make_interpreter_device(), traced);
        ASSERT_EQ(run(*make_interpreter_device(), jit::expanded(traced)), expected) << "seed " << seed;
        if (seed % 2 == 0) traced = jit::expanded(traced);
        for (const std::size_t width : cpu_vector_widths()) {
            if (width == 2) continue;  // This width has no fused multiply-adds.
            ASSERT_EQ(run(*make_cpu_device(width), traced), expected) << "seed " << seed << ", width " << width;
        }
    }
}

TEST(Expansion, ChangesNoResultWhileThreadsRunTheProgram) {
    const auto device = make_cpu_device();
    const auto program = device->load_one(tangle({.seed = 1, .is_single = false, .has_calls = true}));
    const auto last_results = [&] {
        Batch batch(tangle_columns.size(), 256);
        for (std::size_t i = 0; i < batch.size(); ++i) {
            batch[tangle_columns.x][i] = std::sin(static_cast<double>(i));
            batch[tangle_columns.y][i] = std::cos(static_cast<double>(3 * i));
        }
        program->run(batch, std::array{0.0, -0.7});
        std::vector<double> results;
        results.reserve(tangle_columns.results.size());
        for (std::size_t i = 0; i < tangle_columns.results.size(); ++i)
            results.push_back(batch[tangle_columns.results[i]][batch.size() - 1]);
        return results;
    };
    const std::vector<double> expected = last_results();
    // Together the threads run several times the points after which a program is expanded.
    std::vector<std::jthread> threads(4);
    for (std::jthread& thread : threads) {
        thread = std::jthread([&] {
            for (int i = 0; i < 150; ++i) ASSERT_EQ(last_results(), expected);
        });
    }
}

TEST(Expansion, SharesWorkBetweenCallsAndDropsUnreadResults) {
    const jit::Kernel traced = jit::trace([] {
        struct Results {
            Real product;
            Real ratio;
        };
        Subroutine both([](Real a, Real b) { return Results{a * b, a / b}; });
        const Real x = tangle_columns.x.read();
        const Real y = tangle_columns.y.read();
        tangle_columns.results[0].write(both(x, y).product);
        tangle_columns.results[1].write(both(-y, x).product);
    });
    EXPECT_EQ(traced.operations, 4);
    EXPECT_EQ(jit::expanded(traced).operations, 1);
}

}  // namespace
}  // namespace hemera::testing
