#include "jobs/fit/profiler.hpp"

#include <algorithm>
#include <numeric>

#include "core/support/contracts.hpp"
#include "jobs/fit/matrices.hpp"

namespace hemera {

namespace {

/// A point this far below the minimum shows that the fit has missed a better one.
constexpr double clearly_lower = -0.01;

/// Moves the held variables to their values, and the others along with them as the covariance predicts.
FitVariables moved_along(FitVariables variables, const std::vector<std::size_t>& held, const Numbers& values,
                         const Matrix& covariance) {
    Matrix own;
    Numbers moves;
    for (const std::size_t i : held) {
        own.emplace_back();
        for (const std::size_t j : held) own.back().push_back(covariance[i][j]);
        moves.push_back(values[moves.size()] - variables[i].value);
    }
    const Numbers pulls = times(positive_inverse(own).value_or(times(0.0, own)), moves);
    for (std::size_t i = 0; MinuitModule::Variable& variable : variables) {
        double shift = 0;
        for (std::size_t k = 0; k < held.size(); ++k) shift += covariance[i][held[k]] * pulls[k];
        // A variable goes at most half of the way to a limit, since it may be hard to get back from there.
        variable.value += std::clamp(shift, (variable.low - variable.value) / 2, (variable.high - variable.value) / 2);
        ++i;
    }
    return variables;
}

/// The places of a profile on each side of the minimum, from there outwards.
std::array<Numbers, 2> profile_places(const ErrorRequests::Profile& request, const MinuitModule::Variable& best,
                                      double error) {
    constexpr double reach_in_errors = 3;
    std::array<Numbers, 2> sides;
    if (request.range) {
        for (const double place : even_edges(*request.range, request.points - 1))
            sides.at(place < best.value ? 0 : 1).push_back(place);
        std::ranges::reverse(sides[0]);
        return sides;
    }
    const double reach = reach_in_errors * error;
    const std::size_t steps = request.points / 2;
    for (auto side = sides.begin(); const double limit : {best.low, best.high}) {
        const double length = std::clamp(limit - best.value, -reach, reach);
        for (std::size_t step = 1; step <= steps && std::abs(length) > 1e-3 * reach; ++step)
            side->push_back(std::clamp(best.value + length * static_cast<double>(step) / static_cast<double>(steps),
                                       best.low, best.high));
        ++side;
    }
    return sides;
}

}  // namespace

Profiler::Profiler(Minimiser& minimiser)
    : minimiser_(minimiser),
      result_(minimiser.result),
      best_{minimiser.minimum().variables},
      least_value_(result_.nll * minimiser.descent.objective.scale),
      covariance_(result_.hesse_covariance.empty() ? result_.covariance : result_.hesse_covariance) {
    HEMERA_EXPECT(result_.failure.empty());
    if (std::ranges::none_of(result_.parameters, &FitResult::Parameter::is_at_limit))
        best_.hessian = minimiser.minimum().hessian;
}

Profiler::Point Profiler::profiled(const Held& held, const Numbers& values, const Point& near) {
    Objective& objective = minimiser_.descent.objective;
    const EventSet trial_set = minimiser_.descent.trusts_summary ? EventSet::summary : EventSet::all;
    std::array starts{moved_along(near.variables, held, values, minimiser_.minimum().covariance), near.variables};
    for (FitVariables& start : starts) {
        for (std::size_t k = 0; k < held.size(); ++k) {
            start[held[k]].value = std::clamp(values[k], start[held[k]].low, start[held[k]].high);
            start[held[k]].is_fixed = true;
        }
    }
    const double predicted = objective.value_at(starts[0], trial_set);
    const FitVariables& start =
        starts.at(std::isnan(predicted) || objective.value_at(starts[1], trial_set) < predicted ? 1 : 0);
    Minimum found = minimiser_.descent.nearby_minimum(start, near.hessian);
    unconverged += found.edm > -clearly_lower ? 1 : 0;
    Point end{std::move(found.problem.variables)};
    if (found.failure.empty() && std::ranges::count(found.is_at_limit, true) == 0)
        end.hessian = std::move(found.problem.hessian);
    auto [value, gradient] = objective.at(values_of(end.variables), EventSet::all);
    end.rise = value - least_value_;
    end.gradient = std::move(gradient);
    if (end.rise < std::min(clearly_lower, lowest_rise_)) {
        lowest_rise_ = end.rise;
        better_point = values_of(end.variables);
    }
    return end;
}

/// This is Newton's method on sqrt(2 rise), which is a straight line for a parabola. The profile's slope is the partial
/// derivative, since those by the other parameters vanish. A step that leaves the bracket becomes a bisection.
std::optional<Profiler::Point> Profiler::crossing(std::size_t parameter, double side, double rise) {
    constexpr int most_steps = 40;
    constexpr double tolerance_in_errors = 1e-3;
    const MinuitModule::Variable& best = best_.variables[parameter];
    // Distances are in errors.
    const double unit = side * std::sqrt(covariance_[parameter][parameter]);
    const double room = ((side < 0 ? best.low : best.high) - best.value) / unit;
    double inside = 0;
    double outside = HUGE_VAL;
    double distance = std::sqrt(2 * rise);
    Point near = best_;
    for (int step = 0; step < most_steps && outside - inside > 1e-6; ++step) {
        distance = std::min(distance, room);
        Point point = profiled({parameter}, {best.value + distance * unit}, near);
        if (point.rise < clearly_lower) return std::nullopt;
        const double errors = std::sqrt(2 * std::max(point.rise, 0.0));
        const double missing = std::sqrt(2 * rise) - errors;
        if (missing > 0 && distance == room) return point;
        const double slope = unit * point.gradient[parameter] / errors;
        const double aim = slope > 0 ? distance + missing / slope : NAN;
        if (std::abs(missing) < tolerance_in_errors) {
            if (std::abs(aim - distance) < 0.01)
                point.variables[parameter].value = best.value + std::min(aim, room) * unit;
            return point;
        }
        (missing > 0 ? inside : outside) = distance;
        if (missing > 0) near = std::move(point);
        const bool is_bracketed = aim > inside && aim < outside;
        distance =
            std::isinf(outside) ? std::fmin(aim, 4 * distance) : (is_bracketed ? aim : std::midpoint(inside, outside));
    }
    return std::nullopt;
}

void Profiler::add_minos(std::size_t parameter) {
    const MinuitModule::Variable& best = best_.variables[parameter];
    std::array<double, 2>& distances = result_.parameters[parameter].minos.emplace();
    for (auto distance = distances.begin(); const double side : {-1, 1}) {
        const std::optional<Point> end = crossing(parameter, side, 0.5);
        const double found = end ? end->variables[parameter].value - best.value : NAN;
        *distance++ =
            std::clamp(found * minimiser_.corrections[parameter], best.low - best.value, best.high - best.value);
    }
}

std::size_t Profiler::add_profile(const ErrorRequests::Profile& request) {
    const std::size_t parameter = request.parameter;
    std::map<double, double> rises;
    if (!request.range) rises[best_.variables[parameter].value] = 0;
    std::size_t undefined = 0;
    for (const Numbers& side :
         profile_places(request, best_.variables[parameter], result_.parameters[parameter].error)) {
        Point near = best_;
        for (const double place : side) {
            Point point = profiled({parameter}, {place}, near);
            if (std::isnan(point.rise)) {
                ++undefined;
                continue;
            }
            rises[place] = point.rise / std::pow(minimiser_.corrections[parameter], 2);
            near = std::move(point);
        }
    }
    FitResult::Profile& profile = result_.profiles.emplace_back(FitResult::Profile{parameter});
    for (const auto& [value, rise] : rises) {
        profile.values.push_back(value);
        profile.rises.push_back(rise);
    }
    return undefined;
}

}  // namespace hemera
