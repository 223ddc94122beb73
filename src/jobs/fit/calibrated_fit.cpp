#include "jobs/fit/calibrated_fit.hpp"

#include <algorithm>

#include "core/support/contracts.hpp"
#include "jobs/fit/contour.hpp"
#include "jobs/fit/fit_signature.hpp"

namespace hemera {

namespace {

/// The derivatives of all calibrated values by the fitted ones, times the pull widths. Parameters that the calibration
/// does not cover stay as they are.
Matrix error_transformation(const Calibration& calibration, const std::vector<std::size_t>& indices, std::size_t size) {
    const Matrix inverse = calibration.inverse_slopes().value_or(Matrix());
    Matrix jacobian = identity_matrix(size);
    for (std::size_t p = 0; p < inverse.size(); ++p) {
        for (std::size_t q = 0; q < inverse.size(); ++q)
            jacobian[indices[p]][indices[q]] = calibration.parameters[p].pull_width * inverse[p][q];
    }
    return jacobian;
}

/// Multiplies the distances from the best value in a parameter's MINOS interval and profile by `factor`.
void stretch_intervals(FitResult& result, std::size_t index, double raw_value, double factor) {
    FitResult::Parameter& parameter = result.parameters[index];
    if (auto& minos = parameter.minos) {
        for (double& distance : *minos) distance *= factor;
        if (factor < 0) std::ranges::reverse(*minos);
    }
    for (FitResult::Profile& profile : result.profiles) {
        if (profile.parameter != index) continue;
        for (double& value : profile.values) value = parameter.value + factor * (value - raw_value);
        if (factor > 0) continue;
        std::ranges::reverse(profile.values);
        std::ranges::reverse(profile.rises);
    }
}

void add_warnings(CalibratedFit& fit, std::uint64_t events) {
    const Calibration& calibration = fit.calibration;
    for (auto errors = fit.errors.begin(); const Calibration::Parameter& parameter : calibration.parameters) {
        const FitResult::Parameter& found = fit.result.parameters[errors->parameter];
        if (!errors++->is_in_range)
            fit.warnings.push_back(fmt::format(
                "{} = {:.6g} is outside the calibrated range, from {} to {}, so the calibration is extrapolated.",
                parameter.name, found.value, parameter.low, parameter.high));
        if (found.is_at_limit)
            fit.warnings.push_back(fmt::format(
                "the calibration does not hold at a limit, where the fit of {} ended. Widen it.", parameter.name));
    }
    if (events > 2 * calibration.events || 2 * events < calibration.events)
        fit.warnings.push_back(fmt::format(
            "the calibration is for {} events, and there are {}. Offsets and pull widths may depend on that number.",
            calibration.events, events));
}

}  // namespace

void require_matching_calibration(const Calibration& calibration, const FitCard& card, const SampleModel& model) {
    const Entry& key = card.all.required("calibration");
    std::string difference = difference_of_signatures(fit_signature(card, model), calibration.fit);
    for (const Calibration::Parameter& parameter : calibration.parameters) {
        if (difference.empty() && !card.free_parameter(parameter.name))
            difference = fmt::format("no free parameter {}", parameter.name);
    }
    if (difference.empty()) return;
    throw InputError("{}: '{}' calibrates another fit. This one has {}. Calibrate again, or set calibration = \"\".",
                     key.place(), key.path().string(), difference);
}

CalibratedFit apply_calibration(const Calibration& calibration, const FitCard& card, const FitResult& raw,
                                std::uint64_t events) {
    HEMERA_EXPECT(raw.failure.empty());
    std::vector<std::size_t> indices;
    Numbers fitted;
    for (const Calibration::Parameter& parameter : calibration.parameters) {
        indices.push_back(card.free_parameter(parameter.name).value_or(raw.parameters.size()));
        fitted.push_back(raw.parameters.at(indices.back()).value);
    }
    const Numbers values = calibration.calibrated(fitted);
    const Matrix uncertainty = calibration.uncertainty_at(values);
    const Matrix jacobian = error_transformation(calibration, indices, raw.parameters.size());
    CalibratedFit fit{.calibration = calibration, .result = raw, .warnings = calibration.doubts()};
    Matrix& covariance = fit.result.covariance = propagated(jacobian, raw.covariance);
    for (std::size_t p = 0; const std::size_t i : indices) {
        const Calibration::Parameter& parameter = calibration.parameters[p];
        fit.errors.push_back({.parameter = i,
                              .statistical = std::sqrt(covariance[i][i]),
                              .of_calibration = std::sqrt(uncertainty[p][p]),
                              .is_in_range = values[p] >= parameter.low && values[p] <= parameter.high});
        for (std::size_t q = 0; q < indices.size(); ++q) covariance[i][indices[q]] += uncertainty[p][q];
        fit.result.parameters[i].value = values[p];
        fit.result.parameters[i].error = std::sqrt(covariance[i][i]);
        const double factor = fit.result.parameters[i].error / raw.parameters[i].error;
        stretch_intervals(fit.result, i, fitted[p++], std::copysign(factor, jacobian[i][i]));
    }
    for (FitResult::Contour& contour : fit.result.contours)
        stretch(contour, raw.values(), raw.covariance, fit.result.values(), covariance);
    add_warnings(fit, events);
    return fit;
}

}  // namespace hemera
