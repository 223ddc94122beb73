// Reads the table [calibrate] of a fit's card, which lists the simulated samples and their true values.
#pragma once

#include "jobs/fit/matrices.hpp"

namespace hemera {

struct SimulatedSample {
    /// The file, event weights and selection, with the density of the fit.
    SampleCard card;
    /// The true value of each calibrated parameter.
    Numbers truth{};
    /// Samples with the same origin were made from the same generated events. It is empty for an independent one.
    std::string origin{};
};

struct CalibrationCard {
    explicit CalibrationCard(const FitCard& fit);

    /// The number of samples, this one included, that were made from the same generated events.
    std::size_t relatives_of(const SimulatedSample& sample) const;

    /// The indices, in the fit's card, of the parameters that have true values.
    std::vector<std::size_t> parameters;
    std::vector<SimulatedSample> samples;
    /// The number of events in a pseudo-experiment, and the number of those for each sample.
    std::size_t events = 0;
    std::size_t experiments = 1000;
};

}  // namespace hemera
