// Every back end joins, splits, refuses and times the sweeps of a plan on lists alike.

#include <algorithm>
#include <numeric>
#include <thread>

#include "list_plans.hpp"
#include "runtime/gpu/gpu_device.hpp"
#include "runtime/machine/guarded_device.hpp"

namespace hemera::testing {
namespace {

constexpr std::size_t expanding_step = 1;

/// Pairs each row with as many partners as its value says, and gives the number of pairs in each part.
lists::TracedPlan counting_plan() {
    lists::ListTracer plan;
    const lists::Input input = plan.input(1);
    const auto ranges = plan.map(input.list, [&](Real row) { return lists::Range{0, input.arrays[0][row]}; });
    const lists::Pairs pairs = plan.expand(ranges, [](Real /*row*/, Real partner) { return partner >= 0; });
    const lists::Array part = plan.map(pairs.list, [&](Real row) { return input.part[pairs.source[row]]; });
    plan.output(plan.map(lists::parts, [](Real row) { return row; }), {plan.count({part, lists::parts, true})});
    return std::move(plan).finish();
}

void expect_counts(const std::vector<Sweep>& sweeps) {
    for (const Sweep& sweep : sweeps) {
        const Numbers& lengths = sweep.inputs[0][0];
        EXPECT_EQ(sweep.refused_step, std::nullopt);
        EXPECT_TRUE(are_same(sweep.outputs, {{{std::reduce(lengths.begin(), lengths.end())}}}));
    }
}

TEST_P(Backend, ListsBeyondTheLimitAreRefusedAlone) {
    // Ten rows take 30 doubles in their parts and ranges, and each pair takes two more. So 5000 pairs just fit.
    const Numbers fitting(10, 500);
    Numbers one_more = fitting;
    one_more[9] += 1;
    // These pairs would overflow 32 bits, and take hours to count.
    const Numbers endless(1000, 2e9);
    const Numbers large_input(6000, 0);
    const Numbers small(3, 5);
    const std::vector<std::pair<Numbers, std::optional<std::size_t>>> steps_of_cases{
        {small, {}},      {fitting, {}}, {one_more, expanding_step},
        {small, {}},      {small, {}},   {endless, expanding_step},
        {large_input, 0}, {fitting, {}}, {small, {}}};
    std::vector<Lists> cases;
    cases.reserve(steps_of_cases.size());
    for (const auto& [lengths, step] : steps_of_cases) cases.push_back({{lengths}});
    for (const std::shared_ptr<Device>& each : devices_like(machine())) {
        Recipe recipe = recipe_on(*each, counting_plan());
        recipe.most_list_bytes = (30 + 2 * 5000) * sizeof(double);
        recipe.sweeps_per_launch = cases.size();
        const std::vector<Sweep> sweeps = run_cases(*each, recipe, cases);
        for (std::size_t i = 0; i < sweeps.size(); ++i) {
            EXPECT_EQ(sweeps[i].refused_step, steps_of_cases[i].second) << "case " << i;
            EXPECT_EQ(sweeps[i].outputs.empty(), sweeps[i].refused_step.has_value());
            if (!sweeps[i].refused_step) expect_counts({sweeps[i]});
        }
    }
}

/// One sweep's lists take 768 kB on a GPU. tests/runtime/gpu/test_lists.py runs this with little more memory than that.
TEST_P(Backend, ListsOfSeveralQueuesShareTheMemory) {
    const Recipe recipe = recipe_on(device(), counting_plan());
    Dice dice;
    std::vector<Lists> cases;
    while (cases.size() < 6) cases.push_back({{dice.whole_numbers(200, 300)}});
    std::vector<std::jthread> threads;
    while (threads.size() < 3) threads.emplace_back([&] { expect_counts(run_cases(device(), recipe, cases)); });
}

TEST_P(Backend, ListsAreTimedStepByStep) {
    Recipe recipe = recipe_on(device(), counting_plan());
    recipe.is_timed = true;
    const std::vector<Sweep> sweeps = run_cases(device(), recipe, {{{{40, 50}}}, {{{60}}}});
    expect_counts(sweeps);
    ASSERT_EQ(sweeps[0].times.programs.size(), recipe.plan->steps.size());
    EXPECT_GT(std::ranges::min(sweeps[0].times.programs), 0);
}

TEST_P(Backend, ListsAndPointsShareAQueue) {
    const Recipe of_lists = recipe_on(device(), counting_plan());
    const auto doubling = device().load_one(jit::trace([] { Column(1).write(2 * Recipe::place_in_run.read()); }));
    const Recipe of_points{.columns = 2, .given = 0, .programs = {doubling}, .tallies = {{.column = Column(1)}}};
    Sweep lists{.recipe = &of_lists, .inputs = {{{4, 5}}}};
    Sweep points{.recipe = &of_points};
    points.add_run(10, {});
    const std::unique_ptr<Queue> queue = device().make_queue();
    for (const Sweeps& sweeps : {Sweeps{&points, &lists}, Sweeps{&lists, &points}}) {
        queue->run_and_wait(sweeps);
        expect_counts({lists});
        EXPECT_EQ(points.sums, Numbers{90});
    }
}

TEST_P(Backend, ListsMayBeAbandoned) {
    const Recipe recipe = recipe_on(device(), counting_plan());
    Sweep sweep{.recipe = &recipe, .inputs = {{Numbers(100, 100)}}};
    std::unique_ptr<Queue> queue = device().make_queue();
    queue->start({&sweep});
    queue->advance([] {});
    queue.reset();
    expect_counts(run_cases(device(), recipe, {sweep.inputs}));
}

/// The GPU is not told that a table has changed, and so it errs in the last bit of one row.
TEST_P(Backend, ListsThatDifferFromTheCpusAreNotHandedOut) {
    if (GetParam() == "cpu") GTEST_SKIP() << "only accelerators are checked";
    const std::vector<gpu::Finding> findings = find_accelerators();
    const auto finding = std::ranges::find_if(
        findings, [](const gpu::Finding& each) { return each.backend == GetParam() && each.open; });
    std::string warning;
    const DevicePolicy policy{
        .is_required = false, .warn = [&](const std::string& text) { warning = text; }, .any_thread_may_warn = true};
    GuardedDevice guarded(std::make_unique<gpu::GpuDevice>(finding->open()), make_cpu_device(), policy,
                          /*checks_plans=*/true);

    const auto table = std::make_shared<Numbers>(2 * lists::padding, 1);
    lists::ListTracer plan;
    const lists::Input input = plan.input(1);
    plan.output(input.part,
                {plan.map(input.list, [&](Real row) { return jit::look_up(table, input.arrays[0][row]); })});
    const Recipe recipe = recipe_on(guarded, std::move(plan).finish());
    (*table)[3] = 1 + 0x1p-52;

    const Lists empty{{{}}};
    run_cases(guarded, recipe, {empty, empty, empty});
    EXPECT_EQ(warning, "");
    EXPECT_TRUE(are_same(run_cases(guarded, recipe, {{{{0, 3}}}, empty})[0].outputs, {{{1, 1 + 0x1p-52}}}));
    EXPECT_NE(warning.find("it computes wrongly: row 1 of column 0"), std::string::npos) << warning;
    EXPECT_EQ(guarded.compute_units(), 0);
}

}  // namespace
}  // namespace hemera::testing
