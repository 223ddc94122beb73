// Turns a card's [decays] table into the decays of the particles that the events have.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "physics/collider/card.hpp"
#include "physics/decays/decay_menu.hpp"

namespace hemera {

class DecayCatalogue {
  public:
    /// `final_states` lists the outgoing particles of each kind of event. Decays of other particles are left out
    /// unread. The card must have decays. The model and the device must outlive the catalogue.
    DecayCatalogue(const Card& card, const Model& model, const std::vector<std::vector<int>>& final_states,
                   Device& host, Reporter& reporter);
    DecayCatalogue(const DecayCatalogue&) = delete;
    DecayCatalogue& operator=(const DecayCatalogue&) = delete;

    /// The card's choice with every default filled in, and with what it takes from parameter cards.
    const std::shared_ptr<const DecayChoice>& choice() const { return choice_; }
    /// The model of the decays.
    const Model& model() const { return model_; }

    bool decays(int pdg) const { return menus_.contains(pdg); }
    /// The factor by which the decays change the cross section of events with these outgoing particles.
    double ratio(std::span<const int> outgoing) const;
    /// Draws the chain of each of these particles, which must all decay.
    std::vector<const DecayChain*> draw(std::span<const int> parents, ItemRandom& random) const;
    /// Whether the decays or the helicities of events with these outgoing particles need the production's amplitudes.
    bool needs_spins(std::span<const int> outgoing) const;
    /// The model's parameters, with the tables that a shower needs for what the decays leave of these particles.
    std::string slha_for_showers(const std::set<int>& outgoing, Reporter& reporter) const;

  private:
    using Counts = std::map<int, std::size_t>;

    void read_chains(const DecayChoice& choice, const ParticleNames& names, const Counts& most_of_each);
    void report(const Counts& most_of_each, Reporter& reporter) const;

    ModelChoice model_choice_;
    std::unique_ptr<const Model> own_model_;
    const Model& model_;
    std::shared_ptr<const DecayChoice> choice_;
    std::optional<BranchingRatios> ratios_;
    std::optional<DecayLibrary> library_;
    std::map<int, DecayMenu> menus_;
};

}  // namespace hemera
