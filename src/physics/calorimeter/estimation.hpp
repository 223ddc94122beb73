// Estimates the noise from waveforms without pulses, and the template from isolated pulses. Both need only the first
// two moments of each channel's samples.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace hemera::pulses {

using Numbers = std::vector<double>;
/// A symmetric matrix, with all its elements.
using Matrix = std::vector<Numbers>;

/// The mean of some waveforms, and the sum of the outer products of their deviations from it (Welford's updates).
struct Moments {
    double count = 0;
    Numbers mean{};
    Matrix scatter{};

    void add(std::span<const double> waveform);
};

struct NoiseEstimate {
    double pedestal = 0;
    /// The covariance of two samples, by their distance.
    Numbers covariance{};
};

/// Pools the channels, each about its own pedestal. One of them must have at least two waveforms.
NoiseEstimate estimate_noise(const std::vector<const Moments*>& channels);

/// A channel's isolated pulses from their first sample on, less the pedestal.
struct ChannelPulses {
    Moments moments;
    /// The covariance of the noise by distance, and the charge of a photoelectron.
    Numbers noise;
    double photoelectron = 0;
    /// Whether the channel has enough pulses for a template of its own.
    bool stands_alone = false;
};

struct PulseEstimate {
    /// The templates are 1 at the same sample, which is the highest of the mean pulse.
    std::size_t peak = 0;
    double mean_amplitude = 0;
    Numbers common_template{};
    /// This is empty for a channel that does not stand alone.
    std::vector<Numbers> templates{};
    /// The spread of the pulses about their channel's template, less what the noise explains.
    Matrix covariance{};
};

/// The result has only `mean_amplitude` if that is not positive.
PulseEstimate estimate_pulse(const std::vector<ChannelPulses>& channels);

/// Continues the templates up to that length with the ratio of the common one's last two values, and the covariance
/// with them. Returns false, and changes nothing, if that ratio is not between 0 and 1.
bool extend_tail(PulseEstimate& pulse, std::size_t length);

}  // namespace hemera::pulses
