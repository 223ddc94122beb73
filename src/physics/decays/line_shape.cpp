#include "physics/decays/line_shape.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "core/support/contracts.hpp"

namespace hemera {

namespace {

/// The cell that holds a position, if the range from 0 to 1 has that many.
std::size_t cell_at(double position, std::size_t cells) {
    return position > 0 ? std::min(static_cast<std::size_t>(position * static_cast<double>(cells)), cells - 1) : 0;
}

}  // namespace

MassWindow::MassWindow(double pole, double width, double cutoff, double threshold) : pole_(pole), width_(width) {
    HEMERA_EXPECT(threshold < pole);
    // Polarisation vectors are singular at a mass of zero, where the line shape has nothing.
    const double lowest = std::max(threshold, 1e-3 * pole);
    const double widths_below = width > 0 ? std::min(cutoff, (pole - lowest) / width) : cutoff;
    const auto y_at = [&](double widths) { return std::asinh(widths * (2 + widths * width / pole)); };
    least_y_ = y_at(-widths_below);
    range_of_y_ = y_at(cutoff) - least_y_;
    least_ = pole - widths_below * width;
    greatest_ = pole + cutoff * width;
}

double MassWindow::mass_at(double position) const {
    return std::sqrt(pole_ * (pole_ + width_ * std::sinh(least_y_ + position * range_of_y_)));
}

double MassWindow::position_of(double mass) const {
    if (mass >= greatest_) return 1;
    if (mass <= least_) return 0;
    const double y = std::asinh((mass - pole_) * (mass + pole_) / (pole_ * width_));
    return std::clamp((y - least_y_) / range_of_y_, 0.0, 1.0);
}

double MassWindow::peak_at(double position) const {
    return range_of_y_ / (std::numbers::pi * std::cosh(least_y_ + position * range_of_y_));
}

MassTable::MassTable(const MassWindow& window, std::vector<double> values)
    : window_(window), values_(std::move(values)) {
    HEMERA_EXPECT(values_.size() == cells + 1);
}

double MassTable::at(double position) const {
    const std::size_t cell = cell_at(position, cells);
    const auto squared_at = [&](double place) { return std::pow(window_.mass_at(place), 2); };
    const double left = squared_at(static_cast<double>(cell) / cells);
    const double right = squared_at(static_cast<double>(cell + 1) / cells);
    const double along = right > left ? std::clamp((squared_at(position) - left) / (right - left), 0.0, 1.0) : 0;
    return std::lerp(values_[cell], values_[cell + 1], along);
}

double MassTable::bound_at(double mass) const {
    const std::size_t cell = cell_at(window_.position_of(mass), cells);
    return std::max(values_[cell], values_[cell + 1]);
}

LineShape::LineShape(const MassTable& rates, int tilt) : window_(rates.window()), tilt_(tilt), shares_{0} {
    double untilted = 0;
    for (std::size_t node = 0; node <= cells; ++node) {
        const double position = static_cast<double>(node) / cells;
        const double value = rates.at(position) * window_.peak_at(position) / cells;
        untilted += node == 0 || node == cells ? value / 2 : value;
        density_.push_back(value / inverse_tilt_at(masses_.emplace_back(window_.mass_at(position))));
        if (node > 0) shares_.push_back(shares_.back() + (density_[node - 1] + density_[node]) / 2);
    }
    const double total = shares_.back();
    for (double& value : density_) value /= total;
    for (double& share : shares_) share /= total;
    for (std::size_t i = 0, cell = 0; i < cells; ++i) {
        while (cell + 1 < cells && shares_[cell + 1] <= static_cast<double>(i) / cells) ++cell;
        first_cells_.push_back(cell);
    }
    mean_tilt_ = total / untilted;
    area_ = untilted / rates.at(window_.position_of(window_.pole()));
}

double LineShape::inverse_tilt_at(double mass) const {
    double factor = 1;
    for (int i = 0; i < tilt_; ++i) factor *= mass * mass / (window_.pole() * window_.pole());
    return factor;
}

double LineShape::share_below(double position) const {
    const std::size_t cell = cell_at(position, cells);
    const double along = position * cells - static_cast<double>(cell);
    return shares_[cell] + along * (density_[cell] + along * (density_[cell + 1] - density_[cell]) / 2);
}

LineShape::Draw LineShape::draw(double unit, double limit) const {
    const double allowed = limit >= window_.greatest() ? 1 : share_below(window_.position_of(limit));
    const double share = unit * allowed;
    std::size_t cell = first_cells_[cell_at(share, cells)];
    while (cell + 1 < cells && shares_[cell + 1] <= share) ++cell;
    // This solves share_below() for the place in the cell, in a form that holds for any slope.
    const double rest = share - shares_[cell];
    const double start = density_[cell];
    const double root = std::sqrt(std::max(start * start + 2 * (density_[cell + 1] - start) * rest, 0.0));
    const double along = start + root > 0 ? std::min(2 * rest / (start + root), 1.0) : 0;
    const double mass = masses_[cell] + along * (masses_[cell + 1] - masses_[cell]);
    return {mass, allowed * mean_tilt_ * inverse_tilt_at(mass)};
}

bool LineShape::resembles(const LineShape& other) const {
    constexpr double tolerance = 1e-3;
    const auto ends = [](const MassWindow& window) { return std::pair(window.least(), window.greatest()); };
    return tilt_ == other.tilt_ && ends(window_) == ends(other.window_) &&
           std::ranges::equal(shares_, other.shares_, [](double a, double b) { return std::abs(a - b) < tolerance; });
}

}  // namespace hemera
