// Writes a card back as TOML, for the headers of event files, grids and journals.
#pragma once

#include "physics/collider/card.hpp"

namespace hemera {

/// `integrand_only` leaves out what does not change the integrand, such as the seed and the number of events.
enum class CardParts : std::uint8_t { all, integrand_only };

/// Writes a card that repeats the run. It lists every free input of the model, so it needs no parameter card.
std::string card_text(const Card& card, const Model& model, CardParts parts);

/// The path by which a gridpack's card names its copy of a UFO folder.
std::string model_in_gridpack(const std::filesystem::path& folder);

}  // namespace hemera
