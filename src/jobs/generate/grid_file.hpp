// Saves the adapted samplers with their integral, so that later runs can make more events
// without integrating again.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "numerics/integrate/vegas.hpp"

namespace hemera {

/// The text of a grid file, which is JSON. `card` is the part of the card that fixes the integrand, and `seed` is the
/// seed of the run. A run with a bias also has its integral without that.
std::string grid_text(const std::string& card, std::uint64_t seed, const Integrands& integrands,
                      const Integral& integral, const std::optional<Integral>& unbiased);

struct SavedGrid {
    Integral integral;
    std::uint64_t seed;
    bool has_checksum = false;
    /// This is false if the process is now sampled in another way, as many jets are since format version 3. Then only
    /// the integral's parts were read.
    bool has_samplers = true;
    /// If the card has a bias, this is the integral without it.
    std::optional<Integral> unbiased{};
};

/// Whether a process still has the channels that it had when grids were saved in format version 1.
enum class ChannelsSinceVersion1 : std::uint8_t { same, changed };

/// Reads a grid file, and restores the integrands' samplers from it. It is an InputError if the grid belongs to another
/// card. There is no result for a grid of format version 1 whose channels or integrand have changed since.
std::optional<SavedGrid> read_grid(const std::filesystem::path& path, const std::string& card,
                                   const Integrands& integrands, ChannelsSinceVersion1 channels);

}  // namespace hemera
