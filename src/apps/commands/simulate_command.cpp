// The command `simulate`, which makes events for `tracks`.

#include "apps/commands/context.hpp"
#include "jobs/tracks/simulated_events.hpp"

namespace hemera::commands {

Outcome run_simulate(const Options& options, Ranks& ranks, Reporter& reporter) {
    if (!ranks.is_leader()) return {};
    const TrackerCard card = read_tracker_card(options.card_or_process, options.overrides);
    const Entry* seed = card.entries.find("seed");
    const SimulationRequest request{.folder = options.output.value_or("events"),
                                    .events = options.simulated_events,
                                    .seed = seed != nullptr ? seed->whole(0, 0x1p53) : 1,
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
