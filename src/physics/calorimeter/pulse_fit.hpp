// Fits one amplitude for each bunch crossing to a waveform. This is CMS's multifit for its electromagnetic calorimeter
// (JINST 15 (2020) P10002), and MAHI for its hadronic one (JINST 18 (2023) P11017).
//
// It minimises (s - P a)^T C^-1 (s - P a) with a >= 0. The covariance C is that of the noise, plus each pulse's times
// its squared amplitude. So the fit goes in rounds, each with the amplitudes of the last in C, until chi^2 settles.
#pragma once

#include <cstdint>

#include "physics/calorimeter/pulse_problem.hpp"

namespace hemera::pulses {

/// A fit gives one of the first four. The statuses from `failed` on come without numbers.
enum class PulseStatus : std::uint8_t { ok, saturated, not_converged, failed, bad_input, unknown_channel };
constexpr std::size_t pulse_statuses = static_cast<std::size_t>(PulseStatus::unknown_channel) + 1;

struct PulseFit {
    Reals amplitudes;
    Real chi_square;
    /// The number of a PulseStatus.
    Real status;
};

/// `in_time` is the place of crossing 0 among the pulses, and `rounding` the relative precision of the arithmetic.
PulseFit fit_pulses(const PulseProblem& problem, std::size_t in_time, double rounding);

}  // namespace hemera::pulses
