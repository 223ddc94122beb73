// The card of `hemera pulses`, which docs/reference/pulses-card.md describes.
#pragma once

#include <cstdint>
#include <unordered_map>

#include "core/support/reporter.hpp"
#include "io/toml/entry.hpp"
#include "physics/calorimeter/calorimeter.hpp"

namespace hemera::pulses {

/// This is also the limit on the samples of the waveforms from which a template or the noise is estimated.
constexpr std::size_t most_template_values = 64;

/// Where a table has the waveforms. An empty name stands for the usual ones.
struct WaveformFields {
    std::string tree{};
    std::string samples{};
    std::string gains{};
    std::string channel{};
};

struct PulseCard {
    /// A card whose pulse and noise are about to be estimated may lack them.
    enum class Use : std::uint8_t { fit, estimate };

    PulseCard(const std::filesystem::path& path, const std::vector<Override>& overrides, Reporter& reporter,
              Use use = Use::fit);

    bool has_channel_table() const { return !channel_rows.empty(); }
    /// The card itself, and the files that it names.
    std::vector<std::filesystem::path> files() const;
    /// A text that fixes the results of all fits.
    std::string identity() const;

    std::filesystem::path file;
    Entry all;
    Calorimeter calorimeter;
    /// The row of each channel in the calorimeter's table.
    std::unordered_map<std::int64_t, std::size_t> channel_rows;
    /// The name of each column of that table.
    std::vector<std::string> channel_settings;
    WaveformFields fields;
    /// Whether the output has the amplitudes of all crossings.
    bool has_out_of_time = false;
    /// The seed of the toy waveforms that `bench` and `compare` make if they are given none.
    std::uint64_t seed = 1;
};

/// Whether the file is a TOML card that names crossings, as only a card for pulses does.
bool is_pulse_card(const std::filesystem::path& path);

}  // namespace hemera::pulses
