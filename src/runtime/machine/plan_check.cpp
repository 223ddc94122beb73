#include "runtime/machine/plan_check.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>

#include <fmt/format.h>

#include "jit/lists/list_plan.hpp"
#include "runtime/gpu/wrong_result.hpp"

namespace hemera {

namespace {

constexpr std::size_t most_checked_sweeps = 8;

void require_same_output(const ListValues& found, const ListValues& expected, std::size_t output) {
    const auto bits_of = [](double value) { return std::bit_cast<std::uint64_t>(value); };
    for (std::size_t k = 0; k < expected.size(); ++k) {
        if (found[k].size() != expected[k].size()) {
            throw gpu::WrongResult(fmt::format("its result {} has {} rows, where the CPU finds {}", output,
                                               found[k].size(), expected[k].size()));
        }
        const auto [own, cpus] = std::ranges::mismatch(found[k], expected[k], {}, bits_of, bits_of);
        if (own == found[k].end()) continue;
        throw gpu::WrongResult(fmt::format("row {} of column {} of its result {} is {}, where the CPU finds {}",
                                           own - found[k].begin(), k, output, *own, *cpus));
    }
}

void compare_with_cpu(const Sweep& sweep, Device& cpu) {
    Sweep expected{.recipe = sweep.recipe, .inputs = sweep.inputs};
    cpu.make_queue()->run_and_wait({&expected});
    if (sweep.refused_step != expected.refused_step)
        throw gpu::WrongResult("it does not agree with the CPU on whether a list is too long");
    for (std::size_t i = 0; i < expected.outputs.size(); ++i)
        require_same_output(sweep.outputs[i], expected.outputs[i], i);
}

}  // namespace

void PlanCheck::examine(const Sweeps& sweeps, Device& cpu) {
    std::map<const Recipe*, Sweeps> by_recipe;
    for (Sweep* sweep : sweeps) {
        if (sweep->recipe->plan) by_recipe[sweep->recipe].push_back(sweep);
    }
    for (const auto& [recipe, group] : by_recipe) {
        // The last sweep comes first, since its results depend the most on the joining of sweeps.
        for (auto sweep = group.rbegin(); sweep != group.rend() && is_due(*recipe); ++sweep) {
            compare_with_cpu(**sweep, cpu);
            note_passed(**sweep);
        }
    }
}

bool PlanCheck::is_due(const Recipe& recipe) {
    constexpr std::size_t least_checked_sweeps = 2;
    const std::scoped_lock lock(mutex_);
    const Record& record = records_[recipe.plan];
    const bool has_seen_all = record.outputs_with_rows.size() == recipe.plan->outputs.size();
    return record.sweeps < (has_seen_all ? least_checked_sweeps : most_checked_sweeps);
}

void PlanCheck::note_passed(const Sweep& sweep) {
    const std::scoped_lock lock(mutex_);
    Record& record = records_[sweep.recipe->plan];
    ++record.sweeps;
    for (std::size_t i = 0; i < sweep.outputs.size(); ++i) {
        if (sweep.outputs[i].empty() || !sweep.outputs[i][0].empty()) record.outputs_with_rows.insert(i);
    }
}

}  // namespace hemera
