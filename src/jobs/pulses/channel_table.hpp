// The settings that may differ from channel to channel, and the table in which a user gives them.
#pragma once

#include "jobs/pulses/pulse_card.hpp"

namespace hemera::pulses {

/// No setting is larger than this, so that products of a few of them cannot overflow.
constexpr double greatest_setting = 1e15;

/// A setting with its name, as a key of the card or a column of the table, and the range of its values.
struct NamedSetting {
    std::string name;
    Setting* setting;
    double least = -greatest_setting;
    double greatest = greatest_setting;
};

/// The single numbers of a gain, under their keys in the card.
std::vector<NamedSetting> settings_of(Gain& gain);
/// All settings, under the names of their columns. This extends the lists of correlations and covariances by zeros.
std::vector<NamedSetting> settings_of(Calorimeter& calorimeter);

/// The number of a channel, if the value is a whole number that a double holds exactly.
std::optional<std::int64_t> channel_number(double value);

/// Fills in the channel table of the card's calorimeter, and the card's rows of channels.
void read_channel_table(const std::filesystem::path& path, PulseCard& card, Reporter& reporter);

}  // namespace hemera::pulses
