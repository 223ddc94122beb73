// Times a plan on lists, as a whole and stage by stage, on inputs that are already in memory.
#pragma once

#include "runtime/dispatch/dispatcher.hpp"

namespace hemera {

/// The seconds of each of a plan's stages, and then those of "copies".
using StageTimes = std::vector<std::pair<std::string, double>>;

/// Runs the sweeps together, and adds their times to `times`, which may be empty. Their recipe must be timed.
void add_stage_times(std::span<Sweep> sweeps, Queue& queue, StageTimes& times);

struct PlanTiming {
    /// What each rank needs to choose its recipe.
    Bytes choice{};
    /// Each of these is the only input of one sweep. They take turns, and there must be at least one.
    std::vector<ListValues> inputs{};
    std::size_t sweeps_per_item = 1;
    double seconds = 0;
};

/// What all threads, devices and ranks together get through in a second.
struct PlanRate {
    double sweeps = 0;
    double input_rows = 0;
};

/// Every rank must call this before Dispatcher::lead(). The recipes must outlive the dispatcher's work.
void define_plan_timing(Dispatcher& dispatcher, std::function<const Recipe&(const Bytes& choice)> recipe_for);

/// Only the leader calls this.
PlanRate rate_of_plan(const PlanTiming& timing, Dispatcher& dispatcher);

}  // namespace hemera
