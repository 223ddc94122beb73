// What a fit has found.
#pragma once

#include "jobs/fit/shared_values.hpp"

namespace hemera {

struct FitResult {
    struct Parameter {
        double value;
        /// The symmetric error. It is 0 if the parameter is fixed or the fit has failed.
        double error = 0;
        bool is_at_limit = false;
        /// The distances to the ends of the MINOS interval. The first is negative, and one that was not found is NaN.
        std::optional<std::array<double, 2>> minos{};
    };
    /// The profile likelihood: the rise of -ln L along one parameter, with the others fitted again at each value.
    struct Profile {
        std::size_t parameter;
        Numbers values{};
        Numbers rises{};
    };
    /// The closed line on which the profile likelihood of two parameters has risen by `rise`.
    struct Contour {
        std::array<std::size_t, 2> parameters;
        /// The chance that the contour holds the true values.
        double level;
        double rise;
        /// The pairs of values, anticlockwise.
        Matrix points{};
        /// Whether the search came back to its start. Otherwise the points are only a part of the contour.
        bool is_closed = false;
    };

    Numbers values() const {
        Numbers found;
        found.reserve(parameters.size());
        for (const Parameter& parameter : parameters) found.push_back(parameter.value);
        return found;
    }

    /// The reason why the fit has failed. It is empty for a valid fit.
    std::string failure{};
    double nll = NAN;
    /// The expected distance to the minimum, g^T V g / 2, with the gradient g and the covariance V.
    double edm = NAN;
    std::vector<Parameter> parameters{};
    Matrix covariance{};
    /// If `covariance` is the sandwich, this is the one from the Hessian alone. Otherwise it is empty.
    Matrix hesse_covariance{};
    std::vector<Profile> profiles{};
    std::vector<Contour> contours{};
    /// Whether, at some trial point, the density of an event was not positive.
    bool met_impossible_events = false;
};

}  // namespace hemera
