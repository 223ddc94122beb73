// phi falls like exp(-exp(-lambda - 1)) on the left. What is left of ln phi without that term is smooth, and is
// tabulated as Chebyshev series in u = asinh(lambda / 2) when it is first needed.
#include "numerics/density/landau.hpp"

#include <cmath>
#include <numbers>
#include <utility>

#include "numerics/density/quadrature.hpp"

namespace hemera {

namespace {

constexpr double first_landau_u = -3;
constexpr double landau_piece = 0.5;
constexpr std::size_t landau_pieces = 44;
constexpr std::size_t landau_terms = 11;
/// An integrand is negligible where its exponent has fallen by this much.
constexpr double negligible_fall = 45;

/// Zolotarev's form has no oscillation: phi = (1 / pi) * the integral of A z exp(-A z) over 0 < theta < pi. There
/// z = exp(-lambda - 1), and ln A = 1 - theta cot(theta) + ln(theta / sin(theta)), which is at least theta^2 / 2.
double smooth_part_on_the_left(double lambda, const std::vector<QuadratureNode>& nodes) {
    const double z = std::exp(-lambda - 1);
    const double end = std::min(std::numbers::pi, std::sqrt(2 * negligible_fall / z));
    double sum = 0;
    for (const auto& [place, weight] : nodes) {
        const double theta = place * end;
        const double squared = theta * theta;
        const double log_a = theta < 0.02 ? squared * (1.0 / 2 + squared * (1.0 / 36 + squared / 405))
                                          : 1 - theta / std::tan(theta) + std::log(theta / std::sin(theta));
        sum += weight * std::exp(log_a - z * std::expm1(log_a));
    }
    return std::log(z * sum * end / std::numbers::pi);
}

/// This is the defining integral, with t proportional to the square of the nodes' place.
double smooth_part_on_the_right(double lambda, const std::vector<QuadratureNode>& nodes) {
    const double end = std::min(16.0, (negligible_fall + std::log(lambda)) / lambda);
    double sum = 0;
    for (const auto& [place, weight] : nodes) {
        const double t = end * place * place;
        sum += 2 * place * weight * std::exp(-t * (std::log(t) + lambda)) * std::sin(std::numbers::pi * t);
    }
    return std::log(sum * end / std::numbers::pi) + std::exp(-lambda - 1);
}

jit::Table landau_series() {
    const std::vector<QuadratureNode> nodes = gauss_legendre(32, 4);
    std::vector<double> series(landau_pieces * landau_terms);
    for (std::size_t piece = 0; piece < landau_pieces; ++piece) {
        for (std::size_t i = 0; i < landau_terms; ++i) {
            const double angle = std::numbers::pi * (static_cast<double>(i) + 0.5) / landau_terms;
            const double u = first_landau_u + landau_piece * (static_cast<double>(piece) + (1 + std::cos(angle)) / 2);
            const double lambda = 2 * std::sinh(u);
            const double value = (lambda < 1 ? smooth_part_on_the_left : smooth_part_on_the_right)(lambda, nodes);
            for (std::size_t k = 0; k < landau_terms; ++k) {
                series[piece * landau_terms + k] +=
                    (k == 0 ? 1 : 2) * value * std::cos(static_cast<double>(k) * angle) / landau_terms;
            }
        }
    }
    return std::make_shared<const std::vector<double>>(std::move(series));
}

}  // namespace

/// Beyond the table, the smooth part goes on like -lambda / 2 on the left and like -2 ln(lambda) on the right.
Real log_landau(Real lambda) {
    static const jit::Table series = landau_series();
    const double least = 2 * std::sinh(first_landau_u);
    constexpr double last_u = first_landau_u + landau_piece * landau_pieces;
    const Real half = max(lambda, least) / 2;
    const Real u = log(half + sqrt(1 + square(half)));
    const Real along = (min(u, last_u) - first_landau_u) * (1 / landau_piece);
    const Real piece = clamp(floor(along), 0, landau_pieces - 1);
    const Real twice_t = 4 * (along - piece) - 2;
    Real last = 0;
    Real before = 0;
    for (std::size_t k = landau_terms - 1; k > 0; --k)
        before = std::exchange(last, (look_up(series, piece * landau_terms, k) - before) + twice_t * last);
    const Real tabulated = (look_up(series, piece * landau_terms) - before) + twice_t * last / 2;
    const Real beyond = max(least - lambda, 0) / 2;
    const Real smooth = tabulated + beyond - 2 * max(u - last_u, 0);
    constexpr double greatest_exponent = 300;
    return smooth - exp(min(greatest_exponent, -lambda - 1));
}

}  // namespace hemera
