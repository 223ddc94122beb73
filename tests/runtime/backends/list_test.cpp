// Every back end runs each step of a plan on lists as plain C++ does.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "jit/lists/list_idioms.hpp"
#include "list_plans.hpp"

namespace hemera::testing {
namespace {

using lists::Array;
using lists::Input;
using lists::ListTracer;

/// One case of each awkward size, with one input that `make` fills.
std::vector<Lists> cases_of(const std::function<ListValues(std::size_t)>& make) {
    std::vector<Lists> cases;
    cases.reserve(awkward_sizes.size());
    for (const std::size_t size : awkward_sizes) cases.push_back({make(size)});
    return cases;
}

TEST_P(Backend, ListsGiveTheDistancesOfTheManual) {
    lists::ListTracer plan;
    const lists::Input points = plan.input(1);
    const lists::Array x = points.arrays[0];
    const auto later =
        plan.map(points.list, [&](Real row) { return lists::Range{row + 1, plan.size_of(points.list)}; });
    const lists::Pairs close = plan.expand(later, [&](Real row, Real partner) {
        return equal(points.part[row], points.part[partner]) && abs(x[row] - x[partner]) < 0.1;
    });
    const auto distances =
        plan.map(close.list, [&](Real pair) { return x[close.partner[pair]] - x[close.source[pair]]; });
    plan.output(lists::taken(plan, points.part, close.source), {distances});
    const lists::TracedPlan traced = std::move(plan).finish();

    const Recipe recipe{.columns = 0, .given = 0, .programs = device().load(traced.kernels), .plan = traced.plan};
    Sweep sweep{.recipe = &recipe, .inputs = {{{0.5, 2.0, 0.55}}}};
    device().make_queue()->run_and_wait({&sweep});
    EXPECT_TRUE(are_same(sweep.outputs, {{{0.55 - 0.5}}}));
}

TEST_P(Backend, ListsChooseRows) {
    ListTracer plan;
    const Input input = plan.input(1);
    const Array starts = starts_of_parts(plan, input.part);
    const lists::Subset kept = plan.choose(input.list, [&](Real row) { return input.arrays[0][row] < 3; });
    const auto rows = plan.map(kept.list, [&](Real row) {
        const Real part = input.part[kept.source[row]];
        return std::array{part, kept.source[row] - starts[part]};
    });
    plan.output(rows.arrays[0], {rows.arrays[1]});

    Dice dice;
    std::vector<Lists> cases = cases_of([&](std::size_t size) { return ListValues{dice.whole_numbers(size, 10)}; });
    for (const double value : {0.0, 5.0, double{NAN}}) cases.push_back({{Numbers(2100, value)}});
    expect_as_judged(machine(), std::move(plan).finish(), cases, [](const Lists& inputs) {
        Numbers chosen;
        for (std::size_t row = 0; row < inputs[0][0].size(); ++row) {
            if (inputs[0][0][row] < 3) chosen.push_back(static_cast<double>(row));
        }
        return Lists{{chosen}};
    });
}

TEST_P(Backend, ListsExpandRangesIntoPairs) {
    ListTracer plan;
    const Input seekers = plan.input(3);
    const Input sought = plan.input(1);
    const Array seeker_starts = starts_of_parts(plan, seekers.part);
    const Array sought_starts = starts_of_parts(plan, sought.part);
    const auto ranges = plan.map(seekers.list, [&](Real row) {
        const Real start = sought_starts[seekers.part[row]];
        return lists::Range{start + seekers.arrays[0][row], start + seekers.arrays[1][row]};
    });
    const lists::Pairs pairs =
        plan.expand(ranges, [&](Real row, Real partner) { return sought.arrays[0][partner] < seekers.arrays[2][row]; });
    const auto rows = plan.map(pairs.list, [&](Real row) {
        const Real part = seekers.part[pairs.source[row]];
        return std::array{part, pairs.source[row] - seeker_starts[part], pairs.partner[row] - sought_starts[part]};
    });
    plan.output(rows.arrays[0], {rows.arrays[1], rows.arrays[2]});

    Dice dice;
    std::vector<Lists> cases;
    for (const std::size_t size : awkward_sizes) {
        const Numbers firsts = dice.whole_numbers(size, 50);
        Numbers ends = firsts;
        for (double& end : ends) end = std::max(0.0, end + dice.whole_below(16) - 4);
        cases.push_back({{firsts, ends, dice.whole_numbers(size, 11)}, {dice.whole_numbers(62, 10)}});
    }
    // A GPU remembers the first 64 outcomes of a row, and reports each 1024 pairs that it has found.
    for (const double cut : {0, 5, 10}) {
        const Numbers ends{66, 67, 68, 69, 3, 1027, 3000, 0};
        cases.push_back({{Numbers(8, 3), ends, Numbers(8, cut)}, {dice.whole_numbers(3000, 10)}});
    }
    cases.push_back({{{0, 0}, {0, 0}, {10, 10}}, {{}}});
    expect_as_judged(machine(), std::move(plan).finish(), cases, [](const Lists& inputs) {
        ListValues found(2);
        for (std::size_t row = 0; row < inputs[0][0].size(); ++row) {
            const auto end = static_cast<std::size_t>(inputs[0][1][row]);
            for (auto partner = static_cast<std::size_t>(inputs[0][0][row]); partner < end; ++partner) {
                if (inputs[1][0][partner] >= inputs[0][2][row]) continue;
                found[0].push_back(static_cast<double>(row));
                found[1].push_back(static_cast<double>(partner));
            }
        }
        return Lists{found};
    });
}

Lists stably_sorted(const Lists& inputs) {
    const Numbers& keys = inputs[0][0];
    Numbers rows(keys.size());
    std::iota(rows.begin(), rows.end(), 0);
    std::ranges::stable_sort(rows, {}, [&](double row) { return keys[static_cast<std::size_t>(row)]; });
    Numbers sorted = keys;
    std::ranges::sort(sorted);
    return {{rows, sorted}};
}

TEST_P(Backend, ListsSortStablyWithinTheirParts) {
    constexpr double part_unit = 0x1p40;
    ListTracer plan;
    const Input input = plan.input(1);
    const Array starts = starts_of_parts(plan, input.part);
    const lists::Sorted sorted =
        plan.sort(plan.map(input.list, [&](Real row) { return input.part[row] * part_unit + input.arrays[0][row]; }));
    const auto rows = plan.map(sorted.list, [&](Real row) {
        const Real part = input.part[sorted.source[row]];
        return std::array{part, sorted.source[row] - starts[part], sorted.keys[row] - part * part_unit};
    });
    plan.output(rows.arrays[0], {rows.arrays[1], rows.arrays[2]});

    Dice dice;
    const auto cases = cases_of([&](std::size_t size) { return ListValues{dice.whole_numbers(size, 700)}; });
    expect_as_judged(machine(), std::move(plan).finish(), cases, stably_sorted);
}

TEST_P(Backend, ListsSortByAnyOf52Bits) {
    ListTracer plan;
    const lists::Sorted sorted = plan.sort(plan.input(1).arrays[0]);
    plan.output(plan.map(sorted.list, [](Real /*row*/) { return Real(0); }), {sorted.source, sorted.keys});

    Dice dice;
    Numbers rising(2500);
    std::iota(rising.begin(), rising.end(), 0x1p32 - 1000);
    Numbers with_gaps = dice.whole_numbers(2500, 4);
    for (double& key : with_gaps) key = key * 0x1p50 + 0x1p33 + dice.whole_below(2) * 0x1p20 + dice.whole_below(2);
    Numbers nearly_rising = rising;
    std::swap(nearly_rising[2047], nearly_rising[2048]);
    std::vector<Lists> cases;
    for (const Numbers& keys : {dice.whole_numbers(2500, 0x1p52), dice.whole_numbers(2500, 256), rising, nearly_rising,
                                Numbers(rising.rbegin(), rising.rend()), with_gaps, Numbers(300, 7),
                                Numbers{0x1p52 - 1, 0, 0x1p52 - 1, 0x1p52 - 2}, Numbers{0x1p51, 0}})
        cases.push_back({{keys}});
    expect_as_judged(machine(), std::move(plan).finish(), cases, stably_sorted, /*may_join=*/false);
}

TEST_P(Backend, ListsSearchAndSumPrefixes) {
    ListTracer plan;
    const Input input = plan.input(2);
    const Input keys = plan.input(1);
    plan.output(input.part, {plan.search(keys.arrays[0], input.arrays[0]), plan.prefix_sum(input.arrays[1])});

    Dice dice;
    std::vector<Lists> cases;
    for (const std::size_t size : awkward_sizes) {
        for (const std::size_t key_count : {0, 1, 900}) {
            Numbers queries = dice.whole_numbers(size, 520);
            for (double& query : queries) query -= 10;
            if (size % 2 == 1) std::ranges::sort(queries);
            Numbers sorted = dice.whole_numbers(key_count, 500);
            std::ranges::sort(sorted);
            cases.push_back({{queries, dice.whole_numbers(size, 0x1p40)}, {sorted}});
        }
    }
    const auto judge = [](const Lists& inputs) {
        const Numbers& sorted = inputs[1][0];
        ListValues found = inputs[0];
        for (double& query : found[0])
            query = static_cast<double>(std::ranges::lower_bound(sorted, query) - sorted.begin());
        std::exclusive_scan(inputs[0][1].begin(), inputs[0][1].end(), found[1].begin(), 0.0);
        return Lists{found};
    };
    expect_as_judged(machine(), std::move(plan).finish(), cases, judge, /*may_join=*/false);
}

/// Labels the components by flooding each from its first row.
Lists flooded_components(const Lists& inputs) {
    const std::size_t size = inputs[0][0].size();
    std::vector<std::vector<std::size_t>> edges(size);
    for (const Numbers& neighbours : inputs[0]) {
        for (std::size_t row = 0; row < size; ++row) edges[edges[row].emplace_back(neighbours[row])].push_back(row);
    }
    Numbers labels(size, -1);
    for (std::size_t first = 0; first < size; ++first) {
        for (std::vector<std::size_t> front{first}; !front.empty();) {
            const std::size_t row = front.back();
            front.pop_back();
            if (labels[row] >= 0) continue;
            labels[row] = static_cast<double>(first);
            front.insert(front.end(), edges[row].begin(), edges[row].end());
        }
    }
    return {{labels}};
}

TEST_P(Backend, ListsFindConnectedComponents) {
    ListTracer plan;
    const Input input = plan.input(2);
    const Array starts = starts_of_parts(plan, input.part);
    const auto neighbours = plan.map(input.list, [&](Real row) {
        const Real start = starts[input.part[row]];
        return std::array{start + input.arrays[0][row], start + input.arrays[1][row]};
    });
    const Array labels = plan.components(neighbours.arrays);
    plan.output(input.part, {plan.map(input.list, [&](Real row) { return labels[row] - starts[input.part[row]]; })});

    Dice dice;
    std::vector<Lists> cases = cases_of([&](std::size_t size) {
        ListValues edges(2);
        for (std::size_t i = 0; i < 2 * size; ++i) {
            const auto row = static_cast<double>(i % size);
            edges[i / size].push_back(dice.uniform() < 0.25 ? dice.whole_below(static_cast<double>(size)) : row);
        }
        return edges;
    });
    // These are single chains: one that points forwards, one that points backwards, and one that jumps about.
    constexpr std::size_t length = 5003;
    Numbers loops(length);
    std::iota(loops.begin(), loops.end(), 0);
    for (const std::size_t jump : {std::size_t{1}, length - 1, std::size_t{1931}}) {
        Numbers chain(length);
        for (std::size_t row = 0; row < length; ++row) chain[row] = static_cast<double>((row + jump) % length);
        chain[length - jump] = static_cast<double>(length - jump);
        cases.push_back({{chain, loops}});
        cases.push_back({{loops, chain}});
    }
    expect_as_judged(machine(), std::move(plan).finish(), cases, flooded_components);
}

constexpr std::size_t groups_per_part = 300;

Lists reduced_one_by_one(const Lists& inputs) {
    ListValues results;
    for (const double start : {0.0, 0.0, double{INFINITY}, -double{INFINITY}})
        results.emplace_back(groups_per_part, start);
    for (std::size_t row = 0; row < inputs[0][0].size(); ++row) {
        const auto group = static_cast<std::size_t>(inputs[0][0][row]);
        const double value = inputs[0][1][row];
        results[0][group] += 1;
        results[1][group] += value;
        results[2][group] = std::min(results[2][group], value);
        results[3][group] = std::max(results[3][group], value);
    }
    return {results};
}

TEST_P(Backend, ListsReduceGroupsInTheOrderOfTheirRows) {
    for (const bool is_ordered : {false, true}) {
        ListTracer plan;
        const Input input = plan.input(2);
        const lists::ListId target = plan.multiply(lists::parts, groups_per_part);
        const Array part = plan.map(target, [](Real row) { return floor((row + 0.5) / groups_per_part); });
        const Array rows =
            plan.map(input.list, [&](Real row) { return input.part[row] * groups_per_part + input.arrays[0][row]; });
        const lists::Groups groups{rows, target, is_ordered};
        const Array& values = input.arrays[1];
        plan.output(part, {plan.count(groups), plan.sum(groups, values), plan.least(groups, values),
                           plan.greatest(groups, values)});

        Dice dice;
        std::vector<Lists> cases = cases_of([&](std::size_t size) {
            return ListValues{dice.whole_numbers(size, groups_per_part), dice.rough_numbers(size)};
        });
        // A GPU adds long groups of whole numbers in any order, unless their sum might be rounded.
        Numbers special = dice.rough_numbers(3000);
        special[5] = special[2999] = NAN;
        special[1500] = INFINITY;
        for (const Numbers& numbers :
             {dice.rough_numbers(3000), dice.whole_numbers(3000, 99), dice.whole_numbers(3000, 0x1p52), special}) {
            for (const double count : {2, 3}) cases.push_back({{dice.whole_numbers(3000, count), numbers}});
        }
        for (Lists& inputs : cases) {
            if (is_ordered) std::ranges::sort(inputs[0][0]);
        }
        expect_as_judged(machine(), std::move(plan).finish(), cases, reduced_one_by_one);
    }
}

TEST_P(Backend, ListsReduceManyTermsInOneStep) {
    constexpr std::size_t terms = 11;
    ListTracer plan;
    const Input input = plan.input(terms);
    std::vector<Array> sums;
    sums.reserve(terms);
    for (const Array& values : input.arrays) sums.push_back(plan.sum({input.part, lists::parts, true}, values));
    plan.output(plan.map(lists::parts, [](Real row) { return row; }), sums);

    Dice dice;
    const std::vector<Lists> cases = cases_of([&](std::size_t size) {
        ListValues values(terms);
        std::ranges::generate(values, [&] { return dice.rough_numbers(size); });
        return values;
    });
    expect_as_judged(machine(), std::move(plan).finish(), cases, [](Lists inputs) {
        for (Numbers& values : inputs[0]) values = {std::accumulate(values.begin(), values.end(), 0.0)};
        return inputs;
    });
}

TEST_P(Backend, ListsAreJoined) {
    constexpr std::size_t arrays = 19;
    ListTracer plan;
    std::vector<lists::Arrays<Reals>> pieces;
    while (pieces.size() < 3) {
        const Input input = plan.input(arrays);
        pieces.push_back({input.list, input.arrays, Reals(arrays)});
    }
    const lists::Arrays<Reals> joined = plan.join(pieces);
    plan.output(plan.map(joined.list, [](Real /*row*/) { return Real(0); }),
                {joined.arrays.begin() + 1, joined.arrays.end()});

    Dice dice;
    std::vector<Lists> cases;
    for (const auto& sizes :
         std::vector<std::array<std::size_t, 3>>{{0, 0, 0}, {0, 1, 0}, {257, 0, 3}, {5, 256, 600}}) {
        for (Lists& inputs = cases.emplace_back(); const std::size_t size : sizes)
            std::ranges::generate(inputs.emplace_back(arrays), [&] { return dice.rough_numbers(size); });
    }
    const auto judge = [](const Lists& inputs) {
        ListValues whole(arrays - 1);
        for (const ListValues& piece : inputs) {
            for (std::size_t k = 1; k < arrays; ++k) std::ranges::copy(piece[k], std::back_inserter(whole[k - 1]));
        }
        return Lists{whole};
    };
    expect_as_judged(machine(), std::move(plan).finish(), cases, judge, /*may_join=*/false);
}

/// A GPU's prefix sum has three levels for more than 2048^2 rows.
TEST_P(Backend, ListsMayHaveMillionsOfRows) {
    constexpr std::size_t count = 2048 * 2048 + 77;
    ListTracer plan;
    const Array last = plan.input(1).arrays[0];
    const Array sums = plan.prefix_sum(plan.map(plan.multiply(lists::parts, count), [](Real row) { return row; }));
    const auto rows = plan.map(last.list, [&](Real row) { return std::array{Real(0), sums[last[row]]}; });
    plan.output(rows.arrays[0], {rows.arrays[1]});

    Numbers places = Dice().whole_numbers(500, count);
    places.push_back(count - 1);
    Numbers expected = places;
    for (double& n : expected) n = n * (n - 1) / 2;
    const Recipe recipe = recipe_on(device(), std::move(plan).finish());
    EXPECT_TRUE(are_same(run_cases(device(), recipe, {{{places}}})[0].outputs, {{expected}}));
}

}  // namespace
}  // namespace hemera::testing
