// A simple simulation of a tracker at a hadron collider: soft collisions along the beam, and their charged particles'
// helices, scattering and hits.
//
// Particles move at the speed of light and lose no energy. They neither decay nor make secondaries, and are followed
// until they turn back to the beam. A hit is the crossing point, smeared by the module's errors.
#pragma once

#include "physics/tracker_design/navigator.hpp"
#include "physics/tracker_design/truth.hpp"

namespace hemera::tracker {

struct SimulationSettings {
    /// The mean number of collisions in an event.
    double pile_up = 50;
    /// The standard deviations of the collisions along the beam, and across it.
    double beam_length = 0;
    double beam_width = 0;
    /// The chance that a module sees a particle that crosses it.
    double hit_efficiency = 1;
    /// The mean number of false hits in each module.
    double noise_per_module = 0;
};

struct SimulatedHit {
    std::size_t module = 0;
    /// This is in the detector's frame.
    Vector3 position{};
    TrueHit truth{};
};

struct SimulatedEvent {
    std::vector<TrueParticle> particles;
    /// They are in the order of their modules and positions, which tells nothing of their particles.
    std::vector<SimulatedHit> hits;
};

class Simulation {
  public:
    /// The tracker must outlive the simulation.
    Simulation(const Tracker& tracker, const SimulationSettings& settings)
        : tracker_(&tracker), settings_(settings), navigator_(tracker) {}

    /// An event depends only on the seed and its number. Many threads may call this at once.
    SimulatedEvent event(std::uint64_t seed, std::uint64_t number) const;

  private:
    const Tracker* tracker_;
    SimulationSettings settings_;
    Navigator navigator_;
};

}  // namespace hemera::tracker
