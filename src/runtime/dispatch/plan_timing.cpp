#include "runtime/dispatch/plan_timing.hpp"

#include <algorithm>

#include "jit/lists/list_plan.hpp"

namespace hemera {

namespace {

constexpr const char* timed_plan_task = "timed plan";

/// An item is the number of its first sweep, and its result the number of rows in its inputs.
class TimedPlanTask : public SingleRoundTask {
  public:
    TimedPlanTask(const Recipe& recipe, std::vector<ListValues> inputs, std::size_t sweeps_per_item)
        : recipe_(recipe), inputs_(std::move(inputs)), sweeps_per_item_(sweeps_per_item) {}

    std::vector<Sweep> plan(const Bytes& item) const override {
        std::vector<Sweep> sweeps(sweeps_per_item_, Sweep{&recipe_});
        for (auto number = unpack<std::size_t>(item); Sweep& sweep : sweeps)
            sweep.inputs.push_back(inputs_[number++ % inputs_.size()]);
        return sweeps;
    }

    Bytes finish(const Bytes& /*item*/, const std::vector<Sweep>& sweeps) const override {
        std::size_t rows = 0;
        for (const Sweep& sweep : sweeps) rows += sweep.inputs.at(0).at(0).size();
        return pack(rows);
    }

  private:
    const Recipe& recipe_;
    std::vector<ListValues> inputs_;
    std::size_t sweeps_per_item_;
};

}  // namespace

void add_stage_times(std::span<Sweep> sweeps, Queue& queue, StageTimes& times) {
    const lists::Plan& plan = *sweeps.front().recipe->plan;
    if (times.empty()) {
        for (const std::string& stage : plan.stages) times.emplace_back(stage, 0);
        times.emplace_back("copies", 0);
    }
    Sweeps all;
    for (Sweep& sweep : sweeps) all.push_back(&sweep);
    queue.run_and_wait(all);
    for (const Sweep& sweep : sweeps) {
        for (std::size_t i = 0; i < sweep.times.programs.size(); ++i)
            times[plan.steps.at(i).stage].second += sweep.times.programs[i];
        times.back().second += sweep.times.copies + sweep.times.numbering;
    }
}

void define_plan_timing(Dispatcher& dispatcher, std::function<const Recipe&(const Bytes& choice)> recipe_for) {
    dispatcher.define(timed_plan_task, [recipe_for = std::move(recipe_for)](const Bytes& description) {
        auto [choice, inputs, sweeps_per_item] =
            unpack<std::tuple<Bytes, std::vector<ListValues>, std::size_t>>(description);
        return std::make_unique<TimedPlanTask>(recipe_for(choice), std::move(inputs), sweeps_per_item);
    });
}

PlanRate rate_of_plan(const PlanTiming& timing, Dispatcher& dispatcher) {
    Stopwatch clock;
    std::size_t sweeps = 0;
    std::size_t rows = 0;
    const auto next = [&]() -> std::optional<Bytes> {
        if (sweeps == 0) clock = {};
        if (sweeps > 0 && clock.seconds() >= timing.seconds) return std::nullopt;
        return pack(std::exchange(sweeps, sweeps + timing.sweeps_per_item));
    };
    const auto take = [&](const Bytes& result) {
        rows += unpack<std::size_t>(result);
        return true;
    };
    dispatcher.run({timed_plan_task, pack(timing.choice, timing.inputs, timing.sweeps_per_item), next, take});
    const double seconds = clock.seconds();
    return {.sweeps = static_cast<double>(sweeps) / seconds, .input_rows = static_cast<double>(rows) / seconds};
}

}  // namespace hemera
