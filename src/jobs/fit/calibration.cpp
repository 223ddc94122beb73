#include "jobs/fit/calibration.hpp"

#include <algorithm>

#include "core/support/contracts.hpp"
#include "jobs/fit/goodness.hpp"

namespace hemera {

namespace {

Matrix required_inverse_slopes(const Calibration& calibration) {
    Matrix inverse = calibration.inverse_slopes().value_or(Matrix());
    HEMERA_EXPECT(!inverse.empty());
    return inverse;
}

/// The covariance that the errors of the offsets and slopes give to the calibrated values. `levers` holds the factor on
/// the offsets, and then that on the slopes by each true parameter.
Matrix uncertainty_for(const Calibration& calibration, const Numbers& levers) {
    const std::size_t count = calibration.parameters.size();
    Matrix shifts(count, Numbers(count * levers.size()));
    for (std::size_t p = 0; const Calibration::Parameter& parameter : calibration.parameters) {
        for (std::size_t k = 0; k < levers.size(); ++k)
            shifts[p][p * levers.size() + k] =
                levers[k] * (k == 0 ? parameter.offset_error : parameter.slope_errors[k - 1]);
        ++p;
    }
    return propagated(times(required_inverse_slopes(calibration), shifts), calibration.correlation);
}

/// The relative error of the factor by which the calibration stretches one parameter.
double relative_error_of_scale(const Calibration& calibration, std::size_t parameter) {
    Numbers levers(1 + calibration.parameters.size());
    levers[1 + parameter] = 1;
    return errors_of(uncertainty_for(calibration, levers))[parameter];
}

}  // namespace

Numbers Calibration::response_to(const Numbers& truth) const {
    Numbers distances;
    for (const Parameter& each : parameters) distances.push_back(truth[distances.size()] - each.reference);
    Numbers fitted;
    for (const Parameter& each : parameters)
        fitted.push_back(each.reference + each.offset + scalar_product(each.slopes, distances));
    return fitted;
}

/// For the slopes A this is (A^T A)^-1 A^T. Each row of A is first divided by its parameter's range, so that the
/// parameters' units do not decide whether A counts as singular.
std::optional<Matrix> Calibration::inverse_slopes() const {
    Matrix slopes;
    Matrix units(parameters.size(), Numbers(parameters.size()));
    for (const Parameter& each : parameters) {
        units[slopes.size()][slopes.size()] = std::pow(each.high - each.low, -2);
        slopes.push_back(each.slopes);
    }
    const Matrix left = times(transposed(slopes), units);
    const std::optional<Matrix> inverse = positive_inverse(times(left, slopes));
    return inverse ? std::optional(times(*inverse, left)) : std::nullopt;
}

Numbers Calibration::calibrated(const Numbers& fitted) const {
    Numbers distances;
    for (const Parameter& each : parameters)
        distances.push_back(fitted[distances.size()] - each.reference - each.offset);
    Numbers truth = times(required_inverse_slopes(*this), distances);
    for (std::size_t p = 0; p < truth.size(); ++p) truth[p] += parameters[p].reference;
    return truth;
}

Matrix Calibration::uncertainty_at(const Numbers& truth) const {
    Numbers levers{1};
    for (const Parameter& each : parameters) levers.push_back(truth[levers.size() - 1] - each.reference);
    return uncertainty_for(*this, levers);
}

double Calibration::chi2_probability() const {
    return chi2_tail(chi2, static_cast<double>(degrees_of_freedom()));
}

std::vector<std::string> Calibration::doubts() const {
    constexpr double tolerated_error_of_scale = 0.25;
    std::vector<std::string> found;
    const std::uint64_t total = experiments * samples.size();
    if (failed > 0)
        found.push_back(
            fmt::format("the fits of {} of the calibration's {} pseudo-experiments failed, and are left out of it.",
                        failed, total));
    if (at_edge > 0)
        found.push_back(fmt::format(
            "{} of the calibration's {} pseudo-experiments ended at a limit or outside the scan. Widen those.", at_edge,
            total));
    if (is_curved())
        found.push_back(fmt::format(
            "the calibration is not linear: chi2 = {:.1f} for {} degree(s) of freedom. Its errors are scaled up to "
            "match. Check the samples' true values, or calibrate over a narrower range.",
            chi2, degrees_of_freedom()));
    for (std::size_t p = 0; p < parameters.size(); ++p) {
        const double error = relative_error_of_scale(*this, p);
        if (error <= tolerated_error_of_scale) continue;
        found.push_back(fmt::format(
            "the calibration's slope in {} is known to {:.0f}% only, and so is the calibrated error. Simulate more "
            "events, or values that lie further apart.",
            parameters[p].name, 100 * error));
    }
    return found;
}

}  // namespace hemera
