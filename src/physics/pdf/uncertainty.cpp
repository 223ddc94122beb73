#include "physics/pdf/uncertainty.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "core/support/text.hpp"

namespace hemera {

namespace {

using Error = PdfUncertainty::Error;

Error in_quadrature(Error one, Error other) {
    return {std::hypot(one.plus, other.plus), std::hypot(one.minus, other.minus)};
}

/// How far the values reach above and below the central one.
Error envelope_of(std::span<const double> values, double central) {
    const auto [least, greatest] = std::ranges::minmax(values);
    return {std::max(greatest - central, 0.0), std::max(central - least, 0.0)};
}

/// The half-width of a central interval with this confidence level in percent, in standard deviations.
double standard_deviations_at(double confidence_level) {
    double low = 0;
    double high = 10;
    while (high - low > 1e-12) {
        const double middle = (low + high) / 2;
        (100 * std::erf(middle / std::numbers::sqrt2) < confidence_level ? low : high) = middle;
    }
    return low;
}

/// A parameter's variation has two members, or one if its name starts with '#' or '$'.
std::size_t members_of(std::string_view variation) {
    return variation.starts_with('#') || variation.starts_with('$') ? 1 : 2;
}

/// Each term of the ErrorType after a '+' is an envelope of variations, which are separated by '*'. The shift of a
/// variation with '$' counts in both directions.
Error error_of_parameters(std::span<const std::string_view> terms, std::span<const double> values, double central) {
    Error error;
    for (const std::string_view term : terms) {
        std::vector<double> varied{central};
        for (const std::string_view variation : split(term, "*")) {
            for (const double value : values.first(members_of(variation))) varied.push_back(value);
            if (variation.starts_with('$')) varied.push_back(2 * central - values[0]);
            values = values.subspan(members_of(variation));
        }
        error = in_quadrature(error, envelope_of(varied, central));
    }
    return error;
}

Error root_sum_of_squares(std::span<const double> values, double central, double divisor) {
    double sum = 0;
    for (const double value : values) sum += (value - central) * (value - central);
    return {std::sqrt(sum / divisor), std::sqrt(sum / divisor)};
}

}  // namespace

std::optional<PdfUncertainty> pdf_uncertainty(const PdfSetInfo& set, std::span<const double> values) {
    const std::string error_type = lower_case(set.error_type);
    const std::vector<std::string_view> terms = split(error_type, "+");
    if (terms.empty()) return std::nullopt;
    const auto parameter_terms = std::span(terms).subspan(1);
    std::size_t parameter_members = 0;
    for (const std::string_view term : parameter_terms) {
        for (const std::string_view variation : split(term, "*")) parameter_members += members_of(variation);
    }
    if (values.size() < 2 + parameter_members) return std::nullopt;
    const std::span<const double> fit = values.subspan(1, values.size() - 1 - parameter_members);
    const auto count = static_cast<double>(fit.size());

    double central = values[0];
    Error of_fit;
    if (terms[0] == "replicas") {
        central = std::accumulate(fit.begin(), fit.end(), 0.0) / count;
        of_fit = root_sum_of_squares(fit, central, std::max(count - 1, 1.0));
    } else if (terms[0] == "symmhessian") {
        of_fit = root_sum_of_squares(fit, central, 1);
    } else if (terms[0] == "hessian") {
        for (std::size_t i = 0; i + 1 < fit.size(); i += 2)
            of_fit = in_quadrature(of_fit, envelope_of(fit.subspan(i, 2), central));
    } else {
        return std::nullopt;
    }
    const double width =
        terms[0] != "replicas" && set.confidence_level ? standard_deviations_at(*set.confidence_level) : 1;
    const auto scaled = [&](Error error) { return Error{error.plus / width, error.minus / width}; };
    const Error of_parameters = error_of_parameters(parameter_terms, values.last(parameter_members), central);
    return PdfUncertainty{central, scaled(of_fit), scaled(of_parameters), scaled(in_quadrature(of_fit, of_parameters))};
}

}  // namespace hemera
