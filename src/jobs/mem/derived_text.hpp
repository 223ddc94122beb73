// Writes the card that `derive` has completed.
#pragma once

#include "physics/derivation/derivation.hpp"

namespace hemera {

/// The given card with the derived pieces in place of its own. Its paths are rewritten to hold from `folder`.
std::string derived_text(const Entry& card, const derivation::Derivation& derived, const std::filesystem::path& folder);

/// Says how many entries a fit has, and how well it does, as in "Gaussian from 900 entries; chi2/dof = 21/19 on 230".
std::string summary_of(const derivation::Check& check);

}  // namespace hemera
