// The response of a fit to the true values of its parameters, as simulation shows it:
//
//     mean fitted value = reference + offset + slopes (true value - reference).
//
// The values are vectors and the slopes form a matrix, since each fitted parameter may respond to all true ones.
#pragma once

#include "jobs/fit/matrices.hpp"

namespace hemera {

constexpr std::size_t most_calibrated_parameters = 4;
constexpr std::size_t most_calibration_samples = 100;

struct Calibration {
    struct Parameter {
        std::string name;
        /// The least and the greatest true value among the samples.
        double low = 0;
        double high = 0;
        double reference = 0;
        double offset = 0;
        double offset_error = 0;
        /// The derivatives of this fitted parameter by each true one.
        Numbers slopes{};
        Numbers slope_errors{};
        /// The scatter of the calibrated values, in units of their errors.
        double pull_width = 1;
        double pull_width_error = 0;
    };
    /// What one simulated sample gave. Each list has a number for each parameter.
    struct Sample {
        std::string name;
        std::uint64_t events = 0;
        Numbers truth{};
        /// The mean over the pseudo-experiments, and its error from the finite size of the sample.
        Numbers fitted{};
        Numbers errors{};
        Numbers pull_widths{};
        Numbers pull_width_errors{};
    };

    /// The mean fitted values at these true ones.
    Numbers response_to(const Numbers& truth) const;
    /// The derivatives of the true values by the fitted ones. They are absent if the slopes cannot be inverted.
    std::optional<Matrix> inverse_slopes() const;
    /// The true values whose response is `fitted`.
    Numbers calibrated(const Numbers& fitted) const;
    /// The covariance that the errors of the offsets and slopes give to calibrated values near `truth`.
    Matrix uncertainty_at(const Numbers& truth) const;

    std::size_t degrees_of_freedom() const { return (samples.size() - 1 - parameters.size()) * parameters.size(); }
    /// The chance of a greater chi2 if the response is linear. It is 1 without degrees of freedom.
    double chi2_probability() const;
    /// Whether chi2 speaks against a linear response. The errors of offsets and slopes then include the scale factor
    /// sqrt(chi2 / degrees of freedom).
    bool is_curved() const { return chi2_probability() < 0.01; }
    /// One warning for each reason to distrust this calibration.
    std::vector<std::string> doubts() const;

    std::vector<Parameter> parameters;
    /// The correlations of the offsets and slopes. Each parameter has a row for its offset, and then one for each
    /// slope.
    Matrix correlation;
    double chi2 = 0;
    std::vector<Sample> samples;
    /// The number of events in a pseudo-experiment, and the number of those for each sample.
    std::uint64_t events = 0;
    std::uint64_t experiments = 0;
    /// The numbers of all pseudo-experiments whose fit failed, and whose fit ended at a limit or outside the scan.
    std::uint64_t failed = 0;
    std::uint64_t at_edge = 0;
    /// The fit that was calibrated, as fit_signature() describes it.
    std::vector<std::string> fit;
};

}  // namespace hemera
