// Describes the waveforms of a calorimeter: their samples, the shape of a pulse, and the noise.
#pragma once

#include <algorithm>
#include <cstddef>
#include <limits>
#include <optional>
#include <vector>

namespace hemera::pulses {

/// The limit on both the samples of a waveform and the crossings that are fitted.
constexpr std::size_t most_samples = 16;

/// A number that is common to all channels, unless it names a column of Calorimeter::channel_table.
struct Setting {
    double value = 0;
    std::optional<std::size_t> column{};
};

using Settings = std::vector<Setting>;

/// One range of the amplifier. All but `ratio` are in the counts that this range gives.
struct Gain {
    /// What a count of this range is worth in counts of the first.
    Setting ratio{1};
    Setting pedestal{};
    Setting rms{};
    /// The correlation of two samples, by their distance from 0 on. It is zero beyond this list.
    Settings correlation{{1}};
    /// The width of a shift that is common to all samples of a waveform.
    Setting common_rms{};
    Setting adc_step{};
    /// A sample of at least this many counts is left out of the fit.
    Setting saturation{std::numeric_limits<double>::infinity()};
};

/// A pulse in fine bins of time, which the samples integrate. Times are in ns.
struct FineShape {
    std::vector<double> bins;
    double bin_width = 1;
    std::size_t bins_per_sample = 25;
    /// A pulse starts this long after the start of its first sample, and later by its slew.
    double delay = 0;
    /// The uncertainty of a template is its change under a shift by this time, either way.
    double jitter = 0;
    /// The slew is offset + slope ln(charge), but at least 0 and at most `limit`.
    struct Slew {
        double offset = 0;
        double slope = 0;
        double limit = 0;
    } slew{};
};

struct Calorimeter {
    std::size_t samples = 0;
    /// The bunch crossings whose amplitudes are fitted, in ascending order. Crossing 0, the one in time, is among them.
    std::vector<int> crossings{};
    /// The sample in which the pulse of crossing 0 starts, counted from 0.
    int first_sample = 0;

    /// A pulse has either a fine shape, or a template with one value for each sample from its start on.
    std::optional<FineShape> shape{};
    Settings pulse_template{};
    /// The lower triangle of the template's covariance, by rows. It may be empty.
    std::vector<Settings> template_covariance{};

    std::vector<Gain> gains{Gain()};
    /// The charge of one photoelectron. A sample's variance grows by this times its charge.
    Setting photoelectron{};

    /// A row of `channel_columns` numbers for each channel.
    std::vector<double> channel_table{};
    std::size_t channel_columns = 0;

    /// The place of crossing 0 in `crossings`.
    std::size_t in_time() const {
        return static_cast<std::size_t>(std::ranges::find(crossings, 0) - crossings.begin());
    }
    double value_of(const Setting& setting, std::size_t channel_row) const {
        return setting.column ? channel_table[channel_row * channel_columns + *setting.column] : setting.value;
    }
};

}  // namespace hemera::pulses
