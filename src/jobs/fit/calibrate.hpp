// The job `calibrate`: measures with simulated samples how a fit responds to the true values of its parameters.
#pragma once

#include "core/support/reporter.hpp"
#include "io/plots/figure.hpp"
#include "jobs/fit/calibration.hpp"
#include "runtime/machine/machine.hpp"

namespace hemera {

struct CalibrationFiles {
    std::filesystem::path output;
    std::optional<std::filesystem::path> plot{};
};

struct CalibrationOutcome {
    Calibration calibration;
    Figure figure;
};

/// Runs the pseudo-experiments that the card's table [calibrate] asks for, and writes the calibration. The machine's
/// back end must be the CPU, and only one rank may call this.
CalibrationOutcome calibrate(const FitCard& card, const CalibrationFiles& files, Machine& machine, Reporter& reporter);

}  // namespace hemera
