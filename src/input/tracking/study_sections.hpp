// Reads the sections of a tracker's card that serve studies with simulated events: [simulation] and [truth].
#pragma once

#include "input/tracking/tracker_card.hpp"
#include "physics/tracker_design/scores.hpp"
#include "physics/tracker_design/simulation.hpp"

namespace hemera {

tracker::SimulationSettings simulation_settings_of(const TrackerCard& card);
tracker::WantedParticles wanted_particles_of(const TrackerCard& card);

}  // namespace hemera
