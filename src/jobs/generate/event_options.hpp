// The last changes to events before they are written: the normalisation of their weights, and their lifetimes.
#pragma once

#include <tuple>
#include <vector>

#include "core/support/item_random.hpp"
#include "io/events/event_text.hpp"
#include "physics/collider/card.hpp"

namespace hemera {

/// What a card's event_norm and time_of_flight ask for.
struct EventOptions {
    /// Takes the cross section from the record of the run, and states the weights' normalisation there.
    static EventOptions settle(const Card& card, const Model& model, RunRecord& run);

    /// The events' weights must average to the cross section before this.
    void apply(std::vector<Event>& events, ItemRandom random) const;

    double weight_factor = 1;
    /// The PDG codes of the particles that get a lifetime, in ascending order, and their mean c tau in millimetres.
    std::vector<int> unstable{};
    std::vector<double> decay_lengths{};
    /// A shorter lifetime is written as 0.
    double least_lifetime = 0;

    static auto fields(auto& self) {
        return std::tie(self.weight_factor, self.unstable, self.decay_lengths, self.least_lifetime);
    }
};

}  // namespace hemera
