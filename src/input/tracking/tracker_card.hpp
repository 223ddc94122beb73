// Reads the card of `hemera tracks`, and the conditions that it names, into a checked description of the detector.
#pragma once

#include <array>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "io/toml/entry.hpp"
#include "physics/tracker_design/derived_cuts.hpp"

namespace hemera {

/// The names by which TrackML's and ACTS's events refer to modules. Both maps lead to places in Tracker::modules.
struct ModuleNames {
    /// The key is the volume_id, layer_id and module_id.
    std::map<std::array<std::uint64_t, 3>, std::size_t> by_numbers{};
    std::map<std::uint64_t, std::size_t> by_geometry_id{};
};

struct TrackerCard {
    tracker::Tracker tracker{};
    ModuleNames names{};
    /// The unit of all lengths, by name and in metres.
    std::string unit_name = "mm";
    double unit = 1e-3;
    /// The particles for which cuts are derived.
    tracker::TrackSearch search{};
    /// The card as it was read, with its overrides.
    Entry entries{};
    /// The card and the files of conditions that were read.
    std::vector<std::filesystem::path> files{};
};

TrackerCard read_tracker_card(const std::filesystem::path& path, const std::vector<Override>& overrides = {});

/// The seed of the events that the card's simulation makes.
std::uint64_t seed_of(const TrackerCard& card);

/// Whether the file is a TOML card with a unit of length or a field, as only a tracker's card has.
bool is_tracker_card(const std::filesystem::path& path);

}  // namespace hemera
