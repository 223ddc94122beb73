// Writes what Pythia 8 needs to know to merge a run's events, by MLM or by CKKW-L.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "physics/setup/setup.hpp"

namespace hemera {

/// Whether the events are meant for merging: by MLM, or by CKKW-L with the cut ktdurham or ptlund.
bool is_for_merging(const Card& card);

/// The file of Pythia's settings beside an event file. For events.lhe.gz it is events.cmnd.
std::filesystem::path pythia_settings_file(std::filesystem::path events);

/// The text of that file. The setup must be for merging.
std::string pythia_settings(const Setup& setup);

/// The lines of a run card that Pythia reads from the element <MGRunCard> of an event file's header.
std::string merging_run_card(const Setup& setup);

}  // namespace hemera
