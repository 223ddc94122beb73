#include "jobs/generate/event_options.hpp"

#include <algorithm>
#include <cmath>

namespace hemera {

namespace {

/// hbar c in GeV mm.
constexpr double hbar_c = 1.973269804e-13;

double weight_factor_of(const Card& card, const RunRecord& run) {
    if (card.event_norm == EventNorm::average) return 1;
    if (card.event_norm == EventNorm::sum) return 1 / static_cast<double>(card.events);
    double total = 0;
    for (const RunRecord::Process& process : run.processes) total += process.cross_section;
    return 1 / std::abs(total);
}

}  // namespace

EventOptions EventOptions::settle(const Card& card, const Model& model, RunRecord& run) {
    EventOptions options{.weight_factor = weight_factor_of(card, run),
                         .least_lifetime = card.time_of_flight.value_or(0)};
    run.has_weights_in_picobarn = card.event_norm == EventNorm::average;
    run.greatest_weight *= options.weight_factor;
    if (!card.time_of_flight) return options;
    for (const auto& [pdg, particle] : model.particles()) {
        if (particle.width == 0) continue;
        options.unstable.push_back(pdg);
        options.decay_lengths.push_back(hbar_c * particle.widening / particle.width);
    }
    return options;
}

void EventOptions::apply(std::vector<Event>& events, ItemRandom random) const {
    if (weight_factor == 1 && unstable.empty()) return;
    for (Event& event : events) {
        event.weight *= weight_factor;
        for (double& weight : event.weights) weight *= weight_factor;
        for (Event::Particle& particle : event.particles) {
            const auto found = std::ranges::lower_bound(unstable, particle.pdg);
            if (particle.status == Event::incoming || found == unstable.end() || *found != particle.pdg) continue;
            const double lifetime = -decay_lengths[found - unstable.begin()] * std::log(random());
            if (lifetime > least_lifetime) particle.lifetime = lifetime;
        }
    }
}

}  // namespace hemera
