// The fast detector simulation: decays taus, makes fakes, smears momenta and MET, and applies the selection.
#pragma once

#include "physics/detector/detector.hpp"

namespace hemera {

/// An outgoing particle of a generated event.
struct TrueParticle {
    const Particle* species;
    Momentum momentum;
    Real mass;
    /// The helicity in the rest frame of all outgoing particles is -1 or 1, or 0 if it is neither or not known.
    int helicity = 0;
};

struct SimulatedEvent {
    RecoEvent reco;
    Mask is_selected{true};
    /// The Monte Carlo weight of the smearing, times the probability of the fakes if their numbers were fixed.
    Real weight = 1;
    /// For each kind, the number of particles that became such an object, whether or not it was accepted.
    std::vector<Real> candidates{};
    /// Whether some visible particle became no object of any kind.
    Mask has_recoil{false};
    /// For each kind, the number of particles whose objects are accepted.
    std::vector<Real> accepted{};
    /// Whether the event lies outside what a weight sums over: a particle's object is not among the `hardest` of its
    /// kind, or a radiated one passes its `select` but is too close to another.
    Mask is_beyond_weights{false};
};

/// Simulates one event. If `roles` fixes the numbers of fakes, the event gets exactly those, and its weight has their
/// probability.
SimulatedEvent simulate_detector(const Detector& detector, const std::vector<TrueParticle>& particles,
                                 const ParticleRoles& roles, const RandomSource& random);

/// An upper limit on the random numbers that simulate_detector() takes for these particles.
std::size_t random_numbers_to_simulate(const Detector& detector, const std::vector<TrueParticle>& particles,
                                       const ParticleRoles& roles);

}  // namespace hemera
