#include "runtime/device/sweep.hpp"

#include <map>
#include <utility>

#include "jit/lists/list_plan.hpp"

namespace hemera {

std::size_t Recipe::sums() const {
    std::size_t count = 0;
    for (const Tally& tally : tallies) count += tally.bins;
    return count;
}

LaunchClock::LaunchClock(Sweep* sweep, std::function<void()> wait) : wait_(std::move(wait)) {
    if (sweep == nullptr || !sweep->recipe->is_timed) return;
    times_ = &sweep->times;
    const Recipe& recipe = *sweep->recipe;
    times_->programs.resize(recipe.plan ? recipe.plan->steps.size() : recipe.programs.size());
    lap();
}

double LaunchClock::lap() {
    if (wait_) wait_();
    const double start = std::exchange(last_lap_, clock_.seconds());
    return last_lap_ - start;
}

void Sweep::add_run(std::size_t length, std::span<const double> values) {
    if (length == 0) return;
    run_ends.push_back(static_cast<std::uint32_t>(points() + length));
    given.insert(given.end(), values.begin(), values.end());
}

std::vector<Sweeps> start_by_recipe(const Sweeps& sweeps) {
    std::map<const Recipe*, std::size_t> group_of_recipe;
    std::vector<Sweeps> groups;
    for (Sweep* sweep : sweeps) {
        sweep->sums.assign(sweep->recipe->sums(), 0);
        sweep->rows.clear();
        sweep->outputs.clear();
        sweep->refused_step.reset();
        if (sweep->points() == 0 && !sweep->recipe->plan) continue;
        HEMERA_EXPECT(sweep->given.size() >= sweep->run_ends.size() * sweep->recipe->given);
        HEMERA_EXPECT(sweep->recipe->plan || sweep->recipe->columns > sweep->recipe->filled_columns());
        const auto [entry, is_new] = group_of_recipe.try_emplace(sweep->recipe, groups.size());
        if (is_new) groups.emplace_back();
        groups[entry->second].push_back(sweep);
    }
    return groups;
}

}  // namespace hemera
