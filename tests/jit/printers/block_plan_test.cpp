// The planner spreads a large kernel over the threads of a block, and leaves a small one a thread for each point.

#include "jit/printers/block_plan.hpp"

#include <array>
#include <set>

#include "helpers.hpp"
#include "jit/ir/layout.hpp"
#include "physics/amplitude/tree_matrix_element.hpp"

namespace hemera::testing {
namespace {

constexpr jit::BlockLimits limits_with(std::size_t shared_bytes) {
    return {.lanes = 32, .threads = 1024, .shared_bytes = shared_bytes};
}

TEST(BlockPlan, SpreadsALargeAmplitudeOverThreadsInSharedMemory) {
    const jit::Kernel traced =
        TreeMatrixElement(standard_model(), expand("g g > t t~ g g")[0], {}).kernel(AmplitudeColumns::alone(6));
    const jit::BlockPlan plan = plan_blocks(traced, limits_with(227 << 10));
    std::size_t calls = 0;
    traced.for_each_call([&](std::uint32_t, const std::uint32_t*) { ++calls; });
    EXPECT_TRUE(plan.is_shared);
    EXPECT_GE(plan.threads() / plan.shape.points, 16);
    EXPECT_LT(plan.steps, calls / 10);
    const jit::BlockPlan overflowing = plan_blocks(traced, limits_with(16 << 10));
    EXPECT_FALSE(overflowing.is_shared);
    EXPECT_GE(overflowing.threads() / overflowing.shape.points, 16);
}

/// Counts from the schedule the cycles that shared memory takes, over those that it would take without conflicts. Each
/// half of a warp takes as many as the most words that it asks of one of the 32 banks.
double bank_conflicts_of(const jit::Kernel& kernel, const jit::BlockPlan& plan) {
    const std::size_t points = plan.shape.points;
    double cycles = 0;
    double least = 0;
    for (std::size_t at = plan.shape.warps; at < plan.schedule.size();) {
        const std::uint32_t* record = &plan.schedule[at];
        at += record[0] == jit::BlockPlan::end_of_step ? 1 : record[1];
        if (record[0] == jit::BlockPlan::end_of_step) continue;
        const std::size_t lanes = points * (record[0] >> jit::BlockPlan::call_count_shift);
        for (const jit::Node& node : kernel.routines[record[0] % (1U << jit::BlockPlan::call_count_shift)].nodes) {
            if (node.op != jit::Op::cell && node.op != jit::Op::save) continue;
            const auto [operand, offset] =
                node.op == jit::Op::cell ? std::pair(node.a, node.b) : std::pair(node.b, node.c);
            for (std::size_t first = 0; first < lanes; first += 16) {
                std::array<std::set<std::size_t>, 32> banks;
                for (std::size_t lane = first; lane < std::min(lanes, first + 16); ++lane) {
                    const std::size_t cell = record[2 + operand * (32 / points) + lane / points] + offset;
                    const std::size_t word = 2 * (cell * points + lane % points);
                    banks[word % 32].insert(word);
                }
                cycles += static_cast<double>(std::ranges::max(banks, {}, &std::set<std::size_t>::size).size());
                ++least;
            }
        }
    }
    return cycles / least;
}

TEST(BlockPlan, KeepsTheLanesOfAWarpInDifferentBanks) {
    const jit::Kernel traced =
        TreeMatrixElement(standard_model(), expand("g g > t t~ g g")[0], {.widths = {Widths::all}})
            .kernel(AmplitudeColumns::alone(6));
    const jit::BlockPlan plan = plan_blocks(traced, limits_with(227 << 10));
    ASSERT_TRUE(plan.is_shared);
    EXPECT_NEAR(bank_conflicts_of(traced, plan), plan.bank_conflicts, 1e-12);
    EXPECT_LT(plan.bank_conflicts, 1.25);
}

TEST(BlockPlan, FitsTopsAndThreeGluonsIntoSharedMemory) {
    const AmplitudeOptions options{.widths = {Widths::all}, .has_beams_along_z = true};
    const jit::Kernel traced =
        TreeMatrixElement(standard_model(), expand("g g > t t~ g g g")[0], options).kernel(AmplitudeColumns::alone(7));
    const jit::BlockPlan plan = plan_blocks(traced, limits_with(227 << 10));
    EXPECT_TRUE(plan.is_shared);
    EXPECT_LT(plan.steps, 600);
}

TEST(BlockPlan, GivesStraightLineCodeOneThreadAPoint) {
    Layout layout;
    const Column x = layout.column();
    const Column result = layout.column();
    const jit::BlockPlan plan = plan_blocks(jit::trace([&] { result.write(exp(x.read())); }), limits_with(1024));
    EXPECT_EQ(plan.threads(), plan.shape.points);
}

}  // namespace
}  // namespace hemera::testing
