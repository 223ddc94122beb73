// Makes the card with which the events of an LHE file are decayed.
#pragma once

#include <filesystem>
#include <string_view>

#include "input/runs/runs.hpp"

namespace hemera {

/// The main source is a MadSpin card, a TOML card, or empty if the overrides say all. The process, the model and its
/// parameters come from `header`, which is that of the file `events`, unless the sources give them.
Card card_for_decays(const CardSources& sources, std::string_view header, const std::filesystem::path& events,
                     Reporter& reporter);

}  // namespace hemera
