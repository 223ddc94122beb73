#include "jobs/tracks/tracking_chain.hpp"

#include <algorithm>

#include "runtime/device/list_sizes.hpp"

namespace hemera {

std::span<const double> EventTable::operator[](std::string_view name) const {
    return columns.at(std::ranges::find(names, name) - names.begin());
}

TrackHits::TrackHits(const EventTable& tracks) {
    for (std::size_t i = 0; i < tracks.names.size(); ++i) {
        if (tracks.names[i] == fmt::format("hit{}", columns.size())) columns.push_back(tracks.columns[i].data());
    }
}

std::size_t TrackHits::append_names(std::size_t track, std::span<const std::uint64_t> hit_ids,
                                    std::vector<std::uint64_t>& names) const {
    std::size_t count = 0;
    for (; count < columns.size() && columns[count][track] >= 0; ++count) {
        const auto row = static_cast<std::size_t>(columns[count][track]);
        names.push_back(hit_ids.empty() ? row : hit_ids[row]);
    }
    return count;
}

TrackingChain::TrackingChain(const tracker::Tracker& tracker, const tracker::TrackingOptions& options,
                             const TrackingLimits& limits, const Dispatcher& dispatcher)
    : options_(options) {
    tracker::TrackingPlan plan = trace_tracking(tracker, options);
    outputs_ = std::move(plan.outputs);
    recipe_.programs = dispatcher.load(std::move(plan.traced.kernels));
    recipe_.plan = plan.traced.plan;
    recipe_.most_list_bytes = limits.event_bytes;
    if (limits.batch_size || plan.most_events_per_launch < most_joined_by_choice)
        recipe_.sweeps_per_launch =
            std::min(limits.batch_size.value_or(most_joined_by_choice), plan.most_events_per_launch);
}

Sweep TrackingChain::sweep_of(ListValues arrays) const {
    Sweep sweep{.recipe = &recipe_};
    sweep.inputs.push_back(std::move(arrays));
    return sweep;
}

EventTable TrackingChain::table(const Sweep& sweep, std::string_view name) const {
    const std::size_t place = std::ranges::find(outputs_, name, &tracker::OutputTable::name) - outputs_.begin();
    return {.names = outputs_.at(place).columns, .columns = sweep.outputs.at(place)};
}

TableTooLarge TrackingChain::refusal(const Sweep& sweep, std::string_view event) const {
    const lists::Plan& plan = *recipe_.plan;
    return TableTooLarge("{}: its lists pass {} MB at the stage '{}'.", event, recipe_.most_list_bytes >> 20,
                         plan.stages.at(plan.steps.at(sweep.refused_step.value()).stage));
}

}  // namespace hemera
