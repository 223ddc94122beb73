// Fits the density of the measured pT for one group of particles: one or two Gaussians, whose means are linear in the
// true pT, and whose variances are quadratic in it with positive coefficients.
#pragma once

#include "physics/derivation/selection_probe.hpp"

namespace hemera::derivation {

struct FittedResponse {
    struct Gaussian {
        double share = 1;
        double offset = 0;
        double slope = 1;
        /// The coefficients of 1, pT and pT^2 in the variance.
        std::array<double, 3> variance{};
    };

    /// The density at the measured pT, and the probability to measure more than x. Both include the error of the true
    /// pT.
    double density(const Outcome& outcome) const;
    double survival(const Outcome& outcome, double x) const;
    /// The probability to measure a pT of at least `least`, weighted by the window.
    double within(const Outcome& outcome, const Window& window, double least = 0) const;
    /// The relative width of the first Gaussian.
    double resolution(double pt) const;
    std::string form() const;
    /// The keys of a `transfer` table.
    std::string as_keys() const;

    /// An exact measurement has no Gaussian.
    std::vector<Gaussian> gaussians;
    /// The share of outliers that a narrow Gaussian leaves out.
    double outliers = 0;
    Maximum maximum{};
};

constexpr double least_response_entries = 20;
/// The error of the true pT is only an estimate. So the fit cannot tell a variance below this share of its square.
constexpr double least_share_of_blur = 0.1;

/// The typical relative error of the true pT, from the fits of the boosts.
double blur_of(const Sample<Outcome>& sample);

/// Takes the richest form that the entries support. All of them must be measured. With `may_be_narrow`, a resolution
/// of a few percent gets one Gaussian that ignores outliers, and one of zero gets none.
FittedResponse fit_response(const Sample<Outcome>& sample, bool may_be_narrow);

Check check_response(const FittedResponse& response, const Sample<Outcome>& sample, const std::string& name);

}  // namespace hemera::derivation
