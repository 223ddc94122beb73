// The tracer walks anticlockwise in steps. For each, it turns an arm of the step's length about the last point until
// the arm's end is on the contour. Unlike rays from the minimum, that follows a contour however it is bent.
#include "jobs/fit/contour.hpp"

#include <algorithm>
#include <complex>
#include <numbers>
#include <numeric>

namespace hemera {

namespace {

/// A place in the plane of the two parameters, in an EllipseFrame.
using Place = std::complex<double>;

/// Coordinates of two parameters in which their error ellipse is the unit circle. This is Cholesky's factorisation.
class EllipseFrame {
  public:
    EllipseFrame(const std::array<std::size_t, 2>& pair, const Numbers& values, const Matrix& covariance)
        : centre_{values[pair[0]], values[pair[1]]},
          xx_(std::sqrt(covariance[pair[0]][pair[0]])),
          yx_(covariance[pair[0]][pair[1]] / xx_),
          yy_(std::sqrt(covariance[pair[1]][pair[1]] - yx_ * yx_)) {}

    Numbers values_at(Place u) const {
        return {centre_[0] + xx_ * u.real(), centre_[1] + yx_ * u.real() + yy_ * u.imag()};
    }
    Place place_of(const Numbers& values) const {
        const double first = (values[0] - centre_[0]) / xx_;
        return {first, (values[1] - centre_[1] - yx_ * first) / yy_};
    }
    /// Turns the derivatives by the two parameters into a gradient in this frame.
    Place gradient_of(double by_first, double by_second) const {
        return {xx_ * by_first + yx_ * by_second, yy_ * by_second};
    }

  private:
    Numbers centre_;
    double xx_;
    double yx_;
    double yy_;
};

class ContourTracer {
  public:
    ContourTracer(Profiler& profiler, const FitResult& result, FitResult::Contour& contour)
        : profiler_(profiler),
          contour_(contour),
          held_{contour.parameters[0], contour.parameters[1]},
          frame_(contour.parameters, result.values(), profiler.covariance()),
          radius_(std::sqrt(2 * contour.rise)) {}

    void trace() {
        constexpr std::size_t most_points = 500;
        constexpr double wanted_turn = 0.15;
        const double longest = wanted_turn * radius_;
        const std::optional<Profiler::Point> end = profiler_.crossing(held_[0], 1, contour_.rise);
        if (!end) return;
        Probe last = probe_at(frame_.place_of(pair_in(*end)), *end);
        const Place start = last.place;
        const Place first_heading = last.outwards * Place(0, 1);
        for (double step = longest / 2; contour_.points.size() < most_points;) {
            const std::optional<Probe> next = next_from(last, step);
            const double turn = next ? std::abs(std::arg(next->outwards / last.outwards)) : HUGE_VAL;
            if (!(turn < 3 * wanted_turn) && step > longest / 30) {
                step /= 2;
                continue;
            }
            contour_.points.push_back(pair_in(last.point));
            if (!next) return;
            // The contour is closed when a step passes the start in the direction in which the first one left it.
            const Place before = (last.place - start) / first_heading;
            const Place after = (next->place - start) / first_heading;
            contour_.is_closed = contour_.points.size() > 3 && before.real() < 0 && after.real() >= 0 &&
                                 std::abs(last.place - start) < 1.5 * step;
            if (contour_.is_closed) return;
            last = *next;
            // Far from the minimum the steps may be longer, so that a long contour needs not too many.
            step = std::min(step * std::clamp(wanted_turn / turn, 0.7, 2.0),
                            wanted_turn * std::max(radius_, std::abs(last.place)));
        }
    }

  private:
    struct Probe {
        Place place;
        Profiler::Point point;
        /// How far the place is outside the contour or beyond a limit, in errors, and the gradient of that.
        double excess;
        Place outwards;
    };

    Numbers pair_in(const Profiler::Point& point) const {
        return {point.variables[held_[0]].value, point.variables[held_[1]].value};
    }

    Probe probe_at(Place place, const Profiler::Point& near) const {
        const Numbers values = frame_.values_at(place);
        Probe probe{place, profiler_.profiled(held_, values, near), 0, 0};
        const double errors = std::sqrt(2 * std::max(probe.point.rise, 1e-12));
        probe.excess = errors - radius_;
        probe.outwards = frame_.gradient_of(probe.point.gradient[held_[0]], probe.point.gradient[held_[1]]) / errors;
        for (std::size_t k = 0; k < held_.size(); ++k) {
            const Place rising = frame_.gradient_of(k == 0 ? 1 : 0, k == 0 ? 0 : 1);
            const MinuitModule::Variable& variable = near.variables[held_[k]];
            for (const double side : {-1, 1}) {
                const double beyond = side * (values[k] - (side < 0 ? variable.low : variable.high)) / std::abs(rising);
                // Past a limit the likelihood is that on the limit, so its own gradient would mislead there.
                if (beyond > probe.excess || (beyond > 0 && !(probe.excess > 0)))
                    std::tie(probe.excess, probe.outwards) = std::pair(beyond, side * rising / std::abs(rising));
            }
        }
        if (std::isnan(probe.point.rise)) probe.excess = NAN;
        return probe;
    }

    /// The inside is on the left, so the excess falls as the angle grows. This is Newton's method, with bisection.
    std::optional<Probe> next_from(const Probe& last, double step) const {
        constexpr int most_trials = 24;
        constexpr double tolerance_in_errors = 2e-3;
        constexpr double greatest_swing = 0.4;
        const double tangent = std::arg(last.outwards * Place(0, 1));
        double outside = -HUGE_VAL;
        double inside = HUGE_VAL;
        double turn = 0;
        for (int trial = 0; trial < most_trials && std::abs(turn) < std::numbers::pi; ++trial) {
            const Place arm = std::polar(step, tangent + turn);
            Probe probe = probe_at(last.place + arm, last.point);
            const double tolerance =
                std::min(tolerance_in_errors, std::max(0.02 * step * std::abs(probe.outwards), 3e-4));
            if (std::abs(probe.excess) < tolerance) return probe;
            (probe.excess < 0 ? inside : outside) = turn;
            const double slope = (arm * Place(0, 1) * std::conj(probe.outwards)).real();
            const double aim = slope < 0 ? turn - probe.excess / slope : NAN;
            if (std::isinf(inside)) {
                turn = std::fmin(aim, turn + greatest_swing);
            } else if (std::isinf(outside)) {
                turn = std::fmax(aim, turn - greatest_swing);
            } else {
                turn = aim > outside && aim < inside ? aim : std::midpoint(outside, inside);
            }
        }
        return std::nullopt;
    }

    Profiler& profiler_;
    FitResult::Contour& contour_;
    Profiler::Held held_;
    EllipseFrame frame_;
    double radius_;
};

}  // namespace

FitResult::Contour contour_of(Profiler& profiler, const FitResult& result, const std::array<std::size_t, 2>& pair,
                              double level) {
    FitResult::Contour contour{pair, level, -std::log1p(-level)};
    ContourTracer(profiler, result, contour).trace();
    if (!result.hesse_covariance.empty())
        stretch(contour, result.values(), profiler.covariance(), result.values(), result.covariance);
    return contour;
}

void stretch(FitResult::Contour& contour, const Numbers& from_values, const Matrix& from_covariance,
             const Numbers& to_values, const Matrix& to_covariance) {
    const EllipseFrame from(contour.parameters, from_values, from_covariance);
    const EllipseFrame to(contour.parameters, to_values, to_covariance);
    for (Numbers& pair : contour.points) pair = to.values_at(from.place_of(pair));
}

}  // namespace hemera
