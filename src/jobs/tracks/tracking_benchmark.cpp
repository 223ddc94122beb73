#include "jobs/tracks/tracking_benchmark.hpp"

#include "core/support/interrupt.hpp"
#include "jobs/tracks/sample_events.hpp"

namespace hemera {

namespace {

/// Every rank holds all timed events, so their number and their size are limited.
constexpr std::size_t most_timed_events = 100;
constexpr std::size_t most_timed_numbers = std::size_t{1} << 24;
constexpr std::size_t simulated_timed_events = 20;
/// A GPU's stages are timed on this many events at once, since the launches would dominate a single one.
constexpr std::size_t events_in_timed_launch = 100;

/// Runs each event once, which also warms the device up, and keeps the inputs of those that are not refused.
std::vector<ListValues> try_events(SampleEvents& events, const TrackingChain& chain, Queue& queue,
                                   TrackingCounts& counts) {
    std::vector<ListValues> inputs;
    for (std::size_t numbers = 0; numbers < most_timed_numbers;) {
        std::optional<SampleEvent> event = events.next();
        if (!event) break;
        Sweep sweep = chain.sweep_of(event->input.arrays);
        queue.run_and_wait({&sweep});
        if (sweep.refused_step) {
            events.skip(event->number, chain.refusal(sweep, event->name).what());
            continue;
        }
        counts += counts_of(chain, sweep, event->input.outside_hits);
        const ListValues& input = inputs.emplace_back(std::move(event->input.arrays));
        numbers += input.size() * input[0].size();
    }
    return inputs;
}

/// Goes through all events at least once, and on until a quarter of the benchmark's time has passed.
StageTimes stage_times_of(Recipe recipe, const PlanTiming& timing, std::size_t together, Queue& queue) {
    recipe.is_timed = true;
    StageTimes times;
    std::size_t done = 0;
    for (const Stopwatch clock;
         done == 0 || done % timing.inputs.size() >= together || clock.seconds() < timing.seconds / 4;) {
        throw_if_interrupted();
        std::vector<Sweep> sweeps(together, Sweep{&recipe});
        for (Sweep& sweep : sweeps) sweep.inputs.push_back(timing.inputs[done++ % timing.inputs.size()]);
        add_stage_times(sweeps, queue, times);
    }
    for (auto& [name, seconds] : times) seconds /= static_cast<double>(done);
    return times;
}

}  // namespace

std::optional<TrackingSpeed> time_tracking(const TrackerCard& card, const TrackingBenchmarkRequest& request,
                                           Dispatcher& dispatcher, Reporter& reporter) {
    std::optional<TrackingChain> kept;
    const auto chain_for = [&](tracker::InputLevel level) -> const TrackingChain& {
        const tracker::TrackingOptions options{.input = level, .is_single_precision = request.is_single_precision};
        return kept ? *kept : kept.emplace(card.tracker, options, request.limits, dispatcher);
    };
    define_plan_timing(dispatcher, [&](const Bytes& level) -> const Recipe& {
        return chain_for(unpack<tracker::InputLevel>(level)).recipe();
    });
    if (!dispatcher.lead(card.entries.listing())) return std::nullopt;

    SampleEvents events(card, request.events, request.events.empty() ? simulated_timed_events : most_timed_events,
                        request.limits.event_bytes, reporter);
    const TrackingChain& chain = chain_for(events.level());
    Device& device = *dispatcher.devices().at(0);
    const std::unique_ptr<Queue> queue = device.make_queue();
    TrackingSpeed speed;
    const PlanTiming timing{.choice = pack(events.level()),
                            .inputs = try_events(events, chain, *queue, speed.counts),
                            .sweeps_per_item = request.limits.batch_size.value_or(1),
                            .seconds = request.seconds};
    speed.events = timing.inputs.size();
    speed.events_per_second = rate_of_plan(timing, dispatcher).sweeps;
    dispatcher.dismiss_others();
    const std::size_t usual = device.compute_units() > 0 ? events_in_timed_launch : 1;
    speed.stages = stage_times_of(chain.recipe(), timing, request.limits.batch_size.value_or(usual), *queue);
    return speed;
}

}  // namespace hemera
