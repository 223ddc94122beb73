// Turns a waveform and its channel's settings into the vectors and matrices of a fit.
#pragma once

#include "physics/calorimeter/calorimeter.hpp"
#include "physics/calorimeter/factorisation.hpp"

namespace hemera::pulses {

struct Waveform {
    /// The samples as the digitiser gave them.
    Reals counts;
    /// For each sample, its place in Calorimeter::gains. This is empty if there is only one gain.
    Reals gains;
    /// The channel's row in Calorimeter::channel_table.
    Real channel_row;
};

/// The pulse of one crossing, in the samples of the waveform.
struct Pulse {
    Reals values;
    /// The covariance of the values is this matrix, plus the mean of the outer products of `changes`.
    Triangle covariance;
    std::vector<Reals> changes;
};

struct PulseProblem {
    /// The samples less their pedestals, in counts of the first gain. A saturated one is zero.
    Reals charges;
    /// This is 0 for each saturated sample, and 1 for the others.
    Reals usable;
    Triangle noise;
    std::vector<Pulse> pulses;
};

/// A waveform of the first channel whose samples all have these counts, in the first gain.
Waveform flat_waveform(const Calorimeter& calorimeter, double counts);

PulseProblem problem_of(const Calorimeter& calorimeter, const Waveform& waveform);

/// The covariance of two samples of a gain, for each distance below `count`. It takes each setting's common value.
std::vector<double> noise_by_distance(const Gain& gain, std::size_t count);

/// Whether the noise of a gain has a positive definite covariance in that channel, as a fit needs.
bool has_valid_noise(const Calorimeter& calorimeter, const Gain& gain, std::size_t channel_row);

}  // namespace hemera::pulses
