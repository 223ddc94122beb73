// Reads the card's sections on layers, material and cuts, and checks what the tracking requires of them.
#pragma once

#include "io/toml/entry.hpp"
#include "physics/tracker/tracker.hpp"

namespace hemera {

/// Sets the values that the card gives in [material], [layers], [doublets], [links], [tracks] and [vertices], and
/// leaves all others.
void apply_cut_sections(const Entry& card, tracker::Tracker& tracker);

/// Changes, adds or removes the layer pairs that the section [pairs] names.
void apply_pair_section(const Entry& section, tracker::Tracker& tracker);

/// Throws an InputError if a cut that has no default is missing, or if a path through the pairs is too long.
void check_cuts(const std::string& card_name, const tracker::Tracker& tracker);

}  // namespace hemera
