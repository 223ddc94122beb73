// Decays the particles of finished events. The products are appended to each record, so that every particle keeps its
// place in it.
#pragma once

#include <array>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "physics/decays/chain_decay.hpp"
#include "physics/decays/decay_overweights.hpp"
#include "physics/decays/mass_shift.hpp"
#include "physics/decays/production_spins.hpp"

namespace hemera {

class EventDecayer {
  public:
    struct Beams {
        std::array<int, 2> pdgs;
        std::array<double, 2> energies;
    };
    /// What made an event.
    struct Origin {
        /// The place of its class among those of the constructor.
        std::size_t amplitude = 0;
        /// For each of that class's legs, its place in the record. It is empty if the decays need no spins.
        std::vector<std::size_t> places{};
    };
    /// Names the event at that place in the list for an error message.
    using PlaceOf = std::function<std::string(std::size_t)>;

    /// `classes` are those of the production, with null for any whose spins are not needed. All arguments but the card
    /// must outlive this object, which many threads may use at once.
    EventDecayer(const DecayCatalogue& catalogue, const Card& card, const Model& model,
                 const std::vector<const AmplitudeClass*>& classes, const WidthRules& widths,
                 ProductionSpins::Helicities helicities, const Beams& beams, Device& host);

    /// Changes no weight, apart from the overweights.
    DecayOverweights decay(std::span<Event> events, std::span<const Origin> origins, ItemRandom& random,
                           const PlaceOf& place_of) const;

  private:
    class EventWork;

    DecayOverweights decay_some(std::span<Event> events, std::span<const Origin> origins, ChainDecay& steps,
                                ItemRandom& random, const PlaceOf& place_of) const;

    const DecayCatalogue& catalogue_;
    const Model& model_;
    ProductionSpins spins_;
    /// They are 0 for beams that are no hadrons.
    std::array<double, 2> hadron_energies_{};
    double collision_energy_;
    /// For each class, the legs in whose rest frame the helicities are defined. The set is empty for the partons'
    /// frame.
    std::vector<LegSet> frames_;
};

/// The places in the record of the incoming particles, and then of the outgoing ones.
std::vector<std::size_t> external_places(const Event& event);

/// Throws an InputError unless a parent of the production's model is the same particle in the model of the decays.
void require_like_particle(const DecayCatalogue& catalogue, const Particle& parent);

}  // namespace hemera
