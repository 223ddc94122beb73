// Fits the offsets and slopes of a calibration to the mean results of its samples, by generalised least squares.
#pragma once

#include "core/support/reporter.hpp"
#include "jobs/fit/calibration.hpp"
#include "jobs/fit/pseudo_experiments.hpp"

namespace hemera {

/// What is kept of a simulated sample once its pseudo-experiments are done.
struct SampleStudy {
    std::size_t events;
    double effective_events;
    Influences influences;
    Ensemble ensemble;
};

/// Gives the whole calibration but its signature. It reports how the samples of one origin are correlated.
Calibration fit_calibration(const FitCard& card, const CalibrationCard& settings,
                            const std::vector<SampleStudy>& studies, Reporter& reporter);

}  // namespace hemera
