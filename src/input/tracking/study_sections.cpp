#include "input/tracking/study_sections.hpp"

#include "input/tracking/card_keys.hpp"

namespace hemera {

tracker::SimulationSettings simulation_settings_of(const TrackerCard& card) {
    using namespace card_keys;
    tracker::SimulationSettings settings{.beam_length = card.search.beam_length};
    section(card.entries, "simulation")
        .read({{"pile_up", number(settings.pile_up, 0, 1e4)},
               {"beam_width", number(settings.beam_width, 0, 0.01 / card.unit)},
               {"hit_efficiency", number(settings.hit_efficiency, 0, 1)},
               {"noise_per_module", number(settings.noise_per_module, 0, 100)}});
    return settings;
}

tracker::WantedParticles wanted_particles_of(const TrackerCard& card) {
    using namespace card_keys;
    tracker::WantedParticles wanted{.min_pt = card.search.min_pt, .max_vertex_radius = 0.001 / card.unit};
    section(card.entries, "truth")
        .read({{"min_pt", number(wanted.min_pt, 0)},
               {"min_layers", whole(wanted.min_layers, 1, tracker::Tracker::most_layers)},
               {"max_vertex_radius", positive(wanted.max_vertex_radius)}});
    return wanted;
}

}  // namespace hemera
