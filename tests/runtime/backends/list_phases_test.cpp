// A core cuts a kernel into phases, so that it can prefetch from large tables. That must not change a result.

#include "list_plans.hpp"

namespace hemera::testing {
namespace {

TEST_P(Backend, ListsFollowLongChainsThroughLargeTables) {
    constexpr std::size_t entries = 100'000;
    constexpr int hops = 9;
    Dice dice;
    const Numbers next = dice.whole_numbers(entries, entries);
    const lists::Constants table(next);

    // Each hop leaves a value for the end, so that many pass from phase to phase. Masks and integers do too.
    lists::ListTracer plan;
    const lists::Input input = plan.input(1);
    const auto walk = [&](Real row) {
        Reals visited{input.arrays[0][row]};
        const Mask starts_low = visited[0] < entries / 2.0;
        const Integer start = to_integer(visited[0]);
        for (int hop = 0; hop < hops; ++hop) visited.push_back(table[visited.back()]);
        Real total = to_real(to_integer(visited.back()) ^ start);
        for (const Real place : visited) total = select(starts_low, total + place, total - place);
        return total;
    };
    const lists::Subset chosen = plan.choose(input.list, [&](Real row) { return walk(row) > 0; });
    const auto totals = plan.map(
        chosen.list, [&](Real row) { return Reals{input.part[chosen.source[row]], walk(chosen.source[row])}; });
    plan.output(totals.arrays[0], {totals.arrays[1]});

    std::vector<Lists> cases;
    cases.reserve(awkward_sizes.size());
    for (const std::size_t size : awkward_sizes) cases.push_back({{dice.whole_numbers(size, entries)}});
    expect_as_judged(machine(), std::move(plan).finish(), cases, [&](const Lists& inputs) {
        Numbers positive;
        for (const double start : inputs[0][0]) {
            double place = start;
            double sum = start;
            for (int hop = 0; hop < hops; ++hop) sum += place = next[static_cast<std::size_t>(place)];
            const auto mixed = static_cast<double>(static_cast<std::size_t>(place) ^ static_cast<std::size_t>(start));
            const double total = start < entries / 2.0 ? mixed + sum : mixed - sum;
            if (total > 0) positive.push_back(total);
        }
        return Lists{{positive}};
    });
}

}  // namespace
}  // namespace hemera::testing
