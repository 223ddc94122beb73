#include "jobs/fit/profiler.hpp"

#include <algorithm>
#include <numbers>

#include "core/support/contracts.hpp"
#include "jobs/fit/matrices.hpp"

namespace hemera {

namespace {

/// A point this far below the minimum shows that the fit has missed a better one.
constexpr double clearly_lower = -0.01;

/// Coordinates of two parameters in which their error ellipse is the unit circle. This is Cholesky's factorisation.
class EllipseFrame {
  public:
    EllipseFrame(const std::array<std::size_t, 2>& pair, const Numbers& values, const Matrix& covariance)
        : centre_{values[pair[0]], values[pair[1]]},
          xx_(std::sqrt(covariance[pair[0]][pair[0]])),
          yx_(covariance[pair[0]][pair[1]] / xx_),
          yy_(std::sqrt(covariance[pair[1]][pair[1]] - yx_ * yx_)) {}

    Numbers shift_of(const Numbers& u) const { return {xx_ * u[0], yx_ * u[0] + yy_ * u[1]}; }
    Numbers values_of(const Numbers& u) const { return {centre_[0] + shift_of(u)[0], centre_[1] + shift_of(u)[1]}; }
    Numbers coordinates_of(const Numbers& values) const {
        const double first = (values[0] - centre_[0]) / xx_;
        return {first, (values[1] - centre_[1] - yx_ * first) / yy_};
    }

  private:
    Numbers centre_;
    double xx_;
    double yx_;
    double yy_;
};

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

Numbers Profiler::Line::at(double distance) const {
    Numbers values = base;
    for (std::size_t k = 0; k < values.size(); ++k) values[k] += distance * direction[k];
    return values;
}

Profiler::Profiler(Minimiser& minimiser)
    : minimiser_(minimiser),
      result_(minimiser.result),
      best_{minimiser.minimum().variables},
      least_value_(result_.nll * minimiser.objective.scale),
      covariance_(result_.hesse_covariance.empty() ? result_.covariance : result_.hesse_covariance) {
    HEMERA_EXPECT(result_.failure.empty());
}

Profiler::Point Profiler::profiled(const Held& held, const Numbers& values, const Point& near) {
    Objective& objective = minimiser_.objective;
    const MinuitModule::Problem& minimum = minimiser_.minimum();
    const EventSet trial_set = objective.trusts_summary ? EventSet::summary : EventSet::all;
    std::array starts{moved_along(near.variables, held, values, minimum.covariance), near.variables};
    for (FitVariables& start : starts) {
        for (std::size_t k = 0; k < held.size(); ++k) {
            start[held[k]].value = std::clamp(values[k], start[held[k]].low, start[held[k]].high);
            start[held[k]].is_fixed = true;
        }
    }
    const double predicted = objective.value_at(starts[0], trial_set);
    const FitVariables& start =
        starts.at(std::isnan(predicted) || objective.value_at(starts[1], trial_set) < predicted ? 1 : 0);
    const bool is_inside = std::ranges::none_of(result_.parameters, &FitResult::Parameter::is_at_limit);
    const Matrix guess = is_inside ? inverse_of(minimum.hessian, start).matrix : Matrix();
    Point end{objective.nearby_minimum(start, guess, minimum)};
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
std::optional<Profiler::Point> Profiler::crossing(const Held& held, const Line& line, double rise, double distance,
                                                  double inside, Point near) {
    constexpr int most_steps = 40;
    constexpr double tolerance_in_errors = 1e-3;
    double least = -HUGE_VAL;
    double most = HUGE_VAL;
    for (std::size_t k = 0; k < held.size(); ++k) {
        if (line.direction[k] == 0) continue;
        const auto distance_to = [&](double limit) { return (limit - line.base[k]) / line.direction[k]; };
        const auto [first, last] =
            std::minmax({distance_to(best_.variables[held[k]].low), distance_to(best_.variables[held[k]].high)});
        least = std::max(least, first);
        most = std::min(most, last);
    }
    double outside = HUGE_VAL;
    for (int step = 0; step < most_steps && outside - inside > 1e-6; ++step) {
        distance = std::max(least, std::min(distance, most));
        Point point = profiled(held, line.at(distance), near);
        if (point.rise < clearly_lower) return std::nullopt;
        const double errors = std::sqrt(2 * std::max(point.rise, 0.0));
        const double missing = std::sqrt(2 * rise) - errors;
        double slope = 0;
        for (std::size_t k = 0; k < held.size(); ++k) slope += line.direction[k] * point.gradient[held[k]] / errors;
        if (missing > 0 && distance == most) return point;
        const double aim = slope > 0 ? distance + missing / slope : NAN;
        if (std::abs(missing) < tolerance_in_errors) {
            const Numbers values = line.at(std::abs(aim - distance) < 0.01 ? std::clamp(aim, least, most) : distance);
            for (std::size_t k = 0; k < held.size(); ++k) point.variables[held[k]].value = values[k];
            return point;
        }
        (missing > 0 ? inside : outside) = distance;
        if (missing > 0) near = std::move(point);
        if (std::isinf(outside)) {
            distance = std::fmin(aim, distance + 3 * std::abs(distance) + 0.5);
        } else if (std::isinf(inside)) {
            if (distance == least) break;
            distance = std::fmax(aim, distance - std::abs(distance) - 0.1);
        } else {
            distance = aim > inside && aim < outside ? aim : std::midpoint(inside, outside);
        }
    }
    return std::nullopt;
}

void Profiler::add_minos(std::size_t parameter) {
    const MinuitModule::Variable& best = best_.variables[parameter];
    std::array<double, 2>& distances = result_.parameters[parameter].minos.emplace();
    for (auto distance = distances.begin(); const double side : {-1, 1}) {
        const Line line{{best.value}, {side * std::sqrt(covariance_[parameter][parameter])}};
        const std::optional<Point> end = crossing({parameter}, line, 0.5, 1, 0, best_);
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

/// The first points lie on rays from the minimum. Each further one lies on the perpendicular through the middle of the
/// longest chord, so a bent contour is followed too.
bool Profiler::add_contour(const std::array<std::size_t, 2>& parameters, double level) {
    constexpr int rays = 8;
    constexpr int points = 48;
    struct Corner {
        Point point;
        /// Whether no point was found beside the chord from here to the next corner.
        bool has_failed = false;
    };
    const Held held{parameters[0], parameters[1]};
    const EllipseFrame frame(parameters, result_.values(), covariance_);
    const double rise = -std::log1p(-level);
    const auto pair_at = [&](const Corner& corner) {
        return Numbers{corner.point.variables[held[0]].value, corner.point.variables[held[1]].value};
    };
    std::vector<Corner> corners;
    for (int ray = 0; ray < rays; ++ray) {
        const double angle = 2 * std::numbers::pi * (ray + 0.5) / rays;
        const Line line{frame.values_of({0, 0}), frame.shift_of({std::cos(angle), std::sin(angle)})};
        if (std::optional<Point> end = crossing(held, line, rise, std::sqrt(2 * rise), 0, best_))
            corners.push_back({std::move(*end)});
    }
    for (int count = rays; count < points && corners.size() > 2; ++count) {
        std::size_t longest = 0;
        Line chord{{}, {0, 0}};
        for (std::size_t i = 0; i < corners.size(); ++i) {
            const Numbers from = frame.coordinates_of(pair_at(corners[i]));
            const Numbers to = frame.coordinates_of(pair_at(corners[(i + 1) % corners.size()]));
            const Numbers along{to[0] - from[0], to[1] - from[1]};
            if (corners[i].has_failed ||
                scalar_product(along, along) <= scalar_product(chord.direction, chord.direction))
                continue;
            longest = i;
            chord = {from, along};
        }
        if (chord.base.empty()) break;
        const double length = std::hypot(chord.direction[0], chord.direction[1]);
        const Line outwards{frame.values_of(chord.at(0.5)),
                            frame.shift_of({chord.direction[1] / length, -chord.direction[0] / length})};
        const double bulge = std::min(length * length / (8 * std::sqrt(2 * rise)), length / 4);
        std::optional<Point> end = crossing(held, outwards, rise, bulge, -HUGE_VAL, corners[longest].point);
        corners[longest].has_failed = !end;
        if (end) corners.insert(corners.begin() + static_cast<std::ptrdiff_t>(longest) + 1, {std::move(*end)});
    }
    FitResult::Contour& contour = result_.contours.emplace_back(FitResult::Contour{parameters, level, rise});
    std::ranges::transform(corners, std::back_inserter(contour.points), pair_at);
    if (!result_.hesse_covariance.empty())
        stretch(contour, result_.values(), covariance_, result_.values(), result_.covariance);
    for (Numbers& pair : contour.points) {
        for (std::size_t k = 0; k < held.size(); ++k)
            pair[k] = std::clamp(pair[k], best_.variables[held[k]].low, best_.variables[held[k]].high);
    }
    return corners.size() == points;
}

void stretch(FitResult::Contour& contour, const Numbers& from_values, const Matrix& from_covariance,
             const Numbers& to_values, const Matrix& to_covariance) {
    const EllipseFrame from(contour.parameters, from_values, from_covariance);
    const EllipseFrame to(contour.parameters, to_values, to_covariance);
    for (Numbers& pair : contour.points) pair = to.values_of(from.coordinates_of(pair));
}

}  // namespace hemera
