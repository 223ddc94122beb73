#include "physics/pdf/strong_coupling.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <memory>
#include <numbers>
#include <utility>

namespace hemera {

namespace {

/// A computed alpha_s is tabulated between these scales, in GeV.
constexpr double lowest_scale = 1;
constexpr double highest_scale = 1e6;
constexpr double knots_per_e_fold = 100;

std::vector<double> squares(std::vector<double> values) {
    for (double& value : values) value *= value;
    return values;
}

/// The coefficients in d alpha_s / d log Q^2 = -sum b_i alpha_s^(i+2), up to four loops (van Ritbergen, Vermaseren and
/// Larin, hep-ph/9701390). Those beyond `loops` are zero.
std::array<double, 4> beta_coefficients(double flavours, int loops) {
    std::array b{11 - flavours * 2 / 3, 102 - flavours * 38 / 3,
                 2857.0 / 2 + flavours * (flavours * 325 / 54 - 5033.0 / 18),
                 29242.96 + flavours * (flavours * (405.0890 + flavours * 1.49931) - 6946.290)};
    for (int i = 0; i < 4; ++i) b.at(i) *= i < loops ? std::pow(4 * std::numbers::pi, -1 - i) : 0;
    return b;
}

/// The knots from lowest_scale to highest_scale, and the number of flavours at each. A threshold appears twice, once
/// for either number of flavours.
struct ScaleTable {
    explicit ScaleTable(const FlavourThresholds& thresholds) {
        int count = thresholds.fewest;
        double start = lowest_scale;
        std::vector<double> ends = thresholds.masses;
        ends.push_back(highest_scale);
        for (const double end : ends) {
            if (end > start) {
                const int steps = 2 + static_cast<int>(knots_per_e_fold * std::log(end / start));
                for (int i = 0; i < steps; ++i) scales.push_back(start * std::pow(end / start, 1.0 * i / steps));
                scales.push_back(end);
                flavours.resize(scales.size(), count);
                start = end;
            }
            ++count;
        }
    }
    std::vector<double> scales;
    std::vector<int> flavours;
};

/// Evolves alpha_s between two scales in one fourth-order Runge-Kutta step. The result is capped near the Landau pole.
double evolve(double alpha, double from, double to, const std::array<double, 4>& b) {
    const auto slope = [&](double a) { return -a * a * (b[0] + a * (b[1] + a * (b[2] + a * b[3]))); };
    const double step = 2 * std::log(to / from);
    const double k1 = slope(alpha);
    const double k2 = slope(alpha + step * k1 / 2);
    const double k3 = slope(alpha + step * k2 / 2);
    return std::min(1.5, alpha + step * (k1 + 2 * k2 + 2 * k3 + slope(alpha + step * k3)) / 6);
}

/// Converts alpha_s from one number of flavours to another, at a threshold that lies at the quark's MS-bar mass
/// (Chetyrkin, Kniehl and Steinhauser, hep-ph/9706430).
double matched(double alpha, int from, int to, int order) {
    const double light = std::min(from, to);
    const std::array coefficients{11.0 / 72, 0.972057 - 0.0846515 * light,
                                  (from > to ? 5.17035 : 5.10032) - light * (1.00993 + 0.0219784 * light)};
    double step = 0;
    for (int power = 2; power <= order; ++power)
        step += coefficients.at(power - 2) * std::pow(alpha / std::numbers::pi, power);
    return alpha * (1 + (from - to) * step);
}

}  // namespace

StrongCoupling::StrongCoupling(const std::vector<double>& scales, const std::vector<double>& values)
    : knots_(squares(scales)), power_below_(std::log(values[1] / values[0]) / (2 * std::log(scales[1] / scales[0]))) {
    std::vector<double> cubics;
    for (std::size_t i = 0; i < knots_.intervals(); ++i) {
        const Cubic cubic = knots_.spline(i, [&](std::size_t knot) { return values[knot]; });
        cubics.insert(cubics.end(), cubic.begin(), cubic.end());
    }
    cubics_ = std::make_shared<const std::vector<double>>(std::move(cubics));
}

StrongCoupling StrongCoupling::running(double reference_scale, double value, int loops,
                                       const FlavourThresholds& thresholds) {
    const ScaleTable table(thresholds);
    const std::ptrdiff_t size = std::ssize(table.scales);
    const std::ptrdiff_t nearest =
        std::min(size - 1, std::ranges::lower_bound(table.scales, reference_scale) - table.scales.begin());
    std::vector<double> values(table.scales.size());
    values[nearest] =
        evolve(value, reference_scale, table.scales[nearest], beta_coefficients(table.flavours[nearest], loops));
    for (const std::ptrdiff_t direction : {-1, 1}) {
        for (std::ptrdiff_t to = nearest + direction; to >= 0 && to < size; to += direction) {
            const std::ptrdiff_t from = to - direction;
            values[to] =
                evolve(matched(values[from], table.flavours[from], table.flavours[to], thresholds.matching_order),
                       table.scales[from], table.scales[to], beta_coefficients(table.flavours[to], loops));
        }
    }
    return {table.scales, values};
}

StrongCoupling StrongCoupling::analytic(const std::map<int, double>& lambdas, int loops,
                                        const FlavourThresholds& thresholds) {
    const ScaleTable table(thresholds);
    std::vector<double> values;
    for (std::size_t i = 0; i < table.scales.size(); ++i) {
        const auto [flavours, lambda] =
            *std::prev(lambdas.upper_bound(std::max(table.flavours[i], lambdas.begin()->first)));
        const auto [b0, b1, b2, b3] = beta_coefficients(flavours, 4);
        const double t = 2 * std::log(table.scales[i] / lambda);
        const double l = std::log(t);
        const std::array terms{
            1.0, -b1 * l, b1 * b1 * (l * l - l - 1) + b0 * b2,
            b0 * b0 * b3 / 2 - 3 * b0 * b1 * b2 * l - b1 * b1 * b1 * (((l - 2.5) * l - 2) * l + 0.5)};
        double sum = 0;
        for (int order = 0; order < loops; ++order) sum += terms.at(order) * std::pow(b0 * b0 * t, -order);
        values.push_back(sum / (b0 * t));
    }
    return {table.scales, values};
}

double StrongCoupling::at(double scale) const {
    const std::vector<double>& knots = knots_.values();
    const double inside = std::clamp(scale * scale, knots.front(), knots.back());
    const auto end = std::upper_bound(knots.begin() + 1, knots.end() - 1, inside);
    const double t = std::log(inside / end[-1]) / std::log(end[0] / end[-1]);
    const double* const c = &(*cubics_)[4 * (end - 1 - knots.begin())];
    const double value = c[0] + t * (c[1] + t * (c[2] + t * c[3]));
    return scale * scale < inside ? value * std::pow(std::max(scale * scale / inside, 1e-30), power_below_) : value;
}

Real StrongCoupling::operator()(Real scale_squared) const {
    const double lowest = knots_.values().front();
    const Knots::Position position = knots_.locate(clamp(scale_squared, lowest, knots_.values().back()));
    const Real inside = evaluate_cubic(cubics_, to_integer(4 * position.interval), 0, position.fraction);
    // The second factor is the power law below the table, and is 1 elsewhere.
    return inside * exp(log(clamp(scale_squared * (1 / lowest), 1e-30, 1)) * power_below_);
}

}  // namespace hemera
