// Reads and writes the [decays] table of a card.
#pragma once

#include <string>

#include "physics/collider/card.hpp"
#include "physics/collider/decay_choice.hpp"

namespace hemera {

/// Gives the card decays of its own, which start as a copy of those that it has, and returns them for changes.
DecayChoice& decays_to_change(Card& card);

/// Reads the table, or one of its entries. `key` starts with "decays".
void read_decay_entry(Card& card, const std::string& key, const Entry& entry);

/// Writes the table. A parameter card of the decays' model is left out, so give a choice that has its values.
std::string decay_table_text(const DecayChoice& choice);

}  // namespace hemera
