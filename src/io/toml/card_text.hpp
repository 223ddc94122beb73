// Writes a card as TOML that reads back as the same entries.
#pragma once

#include "io/toml/entry.hpp"

namespace hemera {

/// Gives the text that is written for an entry of text, such as a path that is valid elsewhere.
using TextOfEntry = std::function<std::string(const Entry&)>;

/// Writes one line with a dotted key for each value or list, in the card's order.
std::string toml_of(const Entry& card, const TextOfEntry& text_of);

}  // namespace hemera
