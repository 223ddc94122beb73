// Applies a stored calibration to the result of a fit.
#pragma once

#include "jobs/fit/calibration.hpp"
#include "jobs/fit/minimiser.hpp"

namespace hemera {

struct CalibratedFit {
    /// The parts of one calibrated parameter's error, which add in quadrature.
    struct Errors {
        /// The parameter's index in the card.
        std::size_t parameter;
        /// The data's own error, after the slopes and the pull width.
        double statistical;
        /// The error from the finite size of the simulated samples.
        double of_calibration;
        bool is_in_range;
    };

    Calibration calibration;
    /// The calibrated values and their total covariance. MINOS intervals and profiles are moved to those values, and
    /// stretched as the errors are.
    FitResult result{};
    /// These follow the order of the calibration's parameters.
    std::vector<Errors> errors{};
    std::vector<std::string> warnings{};
};

/// Throws an InputError unless the calibration, which the card names, was made for this very fit.
void require_matching_calibration(const Calibration& calibration, const FitCard& card, const SampleModel& model);

/// `raw` is the valid result of a fit of that many `events`.
CalibratedFit apply_calibration(const Calibration& calibration, const FitCard& card, const FitResult& raw,
                                std::uint64_t events);

}  // namespace hemera
