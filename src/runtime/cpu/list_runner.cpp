#include "runtime/cpu/list_runner.hpp"

#include <algorithm>
#include <numeric>

namespace hemera::lists {

void HostRunner::run(std::span<Sweep* const> sweeps) {
    const std::size_t together = sweeps[0]->recipe->sweeps_per_launch.value_or(1);
    LaunchClock clock(sweeps[0]);
    for (std::size_t first = 0; first < sweeps.size(); first += together)
        run_joined(sweeps.subspan(first, std::min(together, sweeps.size() - first)), clock);
}

void HostRunner::run_joined(std::span<Sweep* const> sweeps, LaunchClock& clock) {
    const Recipe& recipe = *sweeps[0]->recipe;
    const Plan& plan = *recipe.plan;
    ListSizes sizes(sweeps);
    arrays_.reset(plan.list_of.size(), recipe.most_list_bytes);
    take_inputs(sweeps, sizes);
    clock.end(&LaunchTimes::copies);
    for (std::size_t i = 0; i < plan.steps.size(); ++i) {
        const Step& step = plan.steps[i];
        const std::size_t room = sizes.room_for(step);
        const std::size_t rows = run_step(step, recipe, sizes, room);
        if (rows > room && sweeps.size() == 1) {
            sweeps[0]->refused_step = i;
            return;
        }
        if (rows > room) {
            run_joined(sweeps.first(sweeps.size() / 2), clock);
            return run_joined(sweeps.subspan(sweeps.size() / 2), clock);
        }
        sizes.record(step, rows);
        for (const ArrayId array : step.made) arrays_.finish(array, rows);
        for (const ArrayId array : step.released) arrays_.release(array);
        clock.end_program(i);
    }
    for (const Exchange& output : plan.outputs) {
        std::vector<const double*> values(output.arrays.size());
        std::ranges::transform(output.arrays, values.begin(), [&](ArrayId array) { return arrays_[array].data(); });
        add_output(sweeps, arrays_[output.part], values);
    }
    clock.end(&LaunchTimes::copies);
}

void HostRunner::take_inputs(std::span<Sweep* const> sweeps, const ListSizes& sizes) {
    const std::vector<Exchange>& inputs = sweeps[0]->recipe->plan->inputs;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
        const Exchange& input = inputs[i];
        const std::size_t rows = sizes[input.list];
        for (std::size_t part = 0, first = 0; part < sweeps.size(); ++part) {
            const ListValues& values = sweeps[part]->inputs[i];
            std::fill_n(arrays_.reserve(input.part, rows) + first, values[0].size(), static_cast<double>(part));
            for (std::size_t k = 0; k < values.size(); ++k)
                std::ranges::copy(values[k], arrays_.reserve(input.arrays[k], rows) + first);
            first += values[0].size();
        }
        arrays_.finish(input.part, rows);
        for (const ArrayId array : input.arrays) arrays_.finish(array, rows);
    }
}

std::size_t HostRunner::run_step(const Step& step, const Recipe& recipe, const ListSizes& sizes, std::size_t room) {
    if (const auto* choose = std::get_if<Choose>(&step.work)) return kernels_.choose(*choose, recipe, sizes, room);
    if (const auto* expand = std::get_if<Expand>(&step.work)) return kernels_.expand(*expand, recipe, sizes, room);
    const std::size_t rows = sizes.rows_of(step).value_or(0);
    if (rows == 0 || rows > room) return rows;
    if (const auto* map = std::get_if<Map>(&step.work)) {
        kernels_.map(*map, recipe, sizes);
    } else {
        run_algorithm(step, rows);
    }
    return rows;
}

void HostRunner::run_algorithm(const Step& step, std::size_t rows) {
    const auto room_of = [&](ArrayId array) { return arrays_.reserve(array, rows); };
    if (const auto* sort = std::get_if<Sort>(&step.work)) {
        sorter_.sort(arrays_[sort->keys], room_of(sort->source), room_of(sort->sorted_keys));
    } else if (const auto* sought = std::get_if<Search>(&step.work)) {
        lists::search(arrays_[sought->keys], arrays_[sought->queries], room_of(sought->found));
    } else if (const auto* sum = std::get_if<PrefixSum>(&step.work)) {
        std::exclusive_scan(arrays_[sum->values].begin(), arrays_[sum->values].end(), room_of(sum->sums), 0.0);
    } else if (const auto* graph = std::get_if<Components>(&step.work)) {
        std::vector<Values> neighbours(graph->neighbours.size());
        std::ranges::transform(graph->neighbours, neighbours.begin(), [&](ArrayId array) { return arrays_[array]; });
        algorithms_.components(neighbours, room_of(graph->labels));
    } else if (const auto* reduce = std::get_if<Reduce>(&step.work)) {
        std::vector<HostAlgorithms::Term> terms;
        terms.reserve(reduce->terms.size());
        for (const Reduce::Term& term : reduce->terms)
            terms.push_back({term.operation, arrays_[term.values], {room_of(term.result), rows}});
        algorithms_.reduce(arrays_[reduce->groups], terms);
    } else if (const auto* join = std::get_if<Join>(&step.work)) {
        for (std::size_t k = 0; k < join->joined.size(); ++k) {
            double* next = room_of(join->joined[k]);
            for (const std::vector<ArrayId>& piece : join->pieces)
                next = std::ranges::copy(arrays_[piece[k]], next).out;
        }
    }
}

}  // namespace hemera::lists
