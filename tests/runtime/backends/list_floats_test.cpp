// A test of pairs in single precision rounds each array and each operation to a float, on every back end.

#include "jit/lists/list_idioms.hpp"
#include "list_plans.hpp"

namespace hemera::testing {
namespace {

TEST_P(Backend, ListsOfPairsCanBeTestedInFloats) {
    constexpr int reach = 21;
    lists::ListTracer plan;
    const lists::Input input = plan.input(2);
    const lists::Arrays<lists::Range> rows_of_part = lists::rows_of_each(plan, lists::parts, input.part);
    const auto ranges = plan.map(input.list, [&](Real row) {
        return lists::Range{row + 1, min(row + reach, rows_of_part[input.part[row]].end)};
    });
    const lists::Arrays<Reals> both{input.list, input.arrays, Reals(2)};
    const lists::Arrays<Reals> first_only{input.list, {input.arrays[0]}, Reals(1)};
    const lists::Pairs pairs =
        plan.expand_in_floats(ranges, both, first_only, [](const Reals& own, const Reals& other) {
            return equal(own[0] + own[1], other[0]) || own[0] * other[0] > 1.000001;
        });
    const auto places = plan.map(pairs.list, [&](Real pair) {
        const Real part = input.part[pairs.source[pair]];
        return Reals{part, pairs.source[pair] - rows_of_part[part].first, pairs.partner[pair] - pairs.source[pair]};
    });
    plan.output(places.arrays[0], {places.arrays[1], places.arrays[2]});

    // The numbers differ by a few of a float's last places, so that doubles would decide otherwise.
    Dice dice;
    std::vector<Lists> cases;
    for (const std::size_t size : awkward_sizes) {
        ListValues& values = cases.emplace_back(1, ListValues(2))[0];
        while (values[0].size() < size) {
            values[0].push_back(1 + 7e-7 * dice.uniform());
            values[1].push_back(2e-7 * dice.uniform());
        }
    }
    expect_as_judged(machine(), std::move(plan).finish(), cases, [&](const Lists& inputs) {
        const auto rounded = [&](std::size_t array, std::size_t row) {
            return static_cast<float>(inputs[0][array][row]);
        };
        ListValues found(2);
        for (std::size_t row = 0; row < inputs[0][0].size(); ++row) {
            for (std::size_t other = row + 1; other < std::min(row + reach, inputs[0][0].size()); ++other) {
                if (rounded(0, row) + rounded(1, row) != rounded(0, other) &&
                    rounded(0, row) * rounded(0, other) <= 1.000001F)
                    continue;
                found[0].push_back(static_cast<double>(row));
                found[1].push_back(static_cast<double>(other - row));
            }
        }
        return Lists{found};
    });
}

/// OpenCL has no room for so many arguments, so some arrays are copied, each with the length of its own list.
TEST_P(Backend, ListsOfPairsInFloatsMayReadVeryManyArrays) {
    if (GetParam() == "cpu") GTEST_SKIP() << "a CPU takes any number of arrays";
    constexpr std::size_t copies = 150;
    lists::ListTracer plan;
    const lists::Input input = plan.input(1);
    const lists::Arrays<lists::Range> rows_of_part = lists::rows_of_each(plan, lists::parts, input.part);
    const auto shifted = plan.map(input.list, [&](Real row) {
        Reals values;
        while (values.size() < copies) values.push_back(input.arrays[0][row] + static_cast<double>(values.size()));
        return values;
    });
    const lists::Pairs pairs =
        plan.expand_in_floats(rows_of_part, rows_of_part, shifted, [](const lists::Range& /*own*/, const Reals& other) {
            Real least = INFINITY;
            for (std::size_t i = 0; i < copies; ++i) least = min(least, other[i] - static_cast<double>(i));
            return least >= 5;
        });
    plan.output(pairs.source, {lists::taken(plan, input.arrays[0], pairs.partner)});

    Dice dice;
    expect_as_judged(machine(), std::move(plan).finish(), {{{dice.whole_numbers(500, 10)}}}, [](const Lists& inputs) {
        Numbers kept = inputs[0][0];
        std::erase_if(kept, [](double value) { return value < 5; });
        return Lists{{kept}};
    });
}

}  // namespace
}  // namespace hemera::testing
