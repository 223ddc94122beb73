// The command `simulate`, which makes events for `tracks`.

#include "apps/commands/context.hpp"
#include "jobs/tracks/simulated_events.hpp"

namespace hemera::commands {

Outcome run_simulate(const Options& options, Ranks& ranks, Reporter& reporter) {
    if (!ranks.is_leader()) return {};
    const TrackerCard card = read_tracker_card(options.card_or_process, options.overrides);
    const SimulationRequest request{.folder = options.output.value_or("events"),
                                    .events = options.simulated_events,
                                    .seed = seed_of(card),
                                    .threads = options.machine.threads};
    const auto [particles, hits] = simulate_events(card, request, reporter);
    return outcome_of({{"events", request.events},
                       {"particles", particles},
                       {"hits", hits},
                       {"output", request.folder.string()},
                       {"seed", request.seed}},
                      fmt::format("Simulated: {} events with {} particles and {} hits, in {}\n", request.events,
                                  particles, hits, request.folder.string()));
}

}  // namespace hemera::commands
