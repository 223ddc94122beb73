#include "physics/pdf/continuation.hpp"

#include <cmath>

namespace hemera {

namespace {

/// A function's values at the edge of the grid, and at a point further inside.
struct EdgeValues {
    Real at_edge;
    Real at_inner;
};

/// Continues a function y beyond the knot `edge`, on the straight line through its values there and at the knot
/// `inner`. The line is in log(y) against log(variable) where both values are clearly positive, and else in y against
/// log(variable).
Real continued(Real variable, double edge, double inner, const EdgeValues& y) {
    constexpr double clearly_positive = 1e-3;
    const Real distance = log(variable * (1 / edge)) * (1 / std::log(inner / edge));
    const Mask positive = min(y.at_edge, y.at_inner) > clearly_positive;
    const Real ratio = select(positive, y.at_inner / max(y.at_edge, clearly_positive), 1);
    return select(positive, y.at_edge * pow(ratio, distance), y.at_edge + distance * (y.at_inner - y.at_edge));
}

}  // namespace

Real continue_beyond_grid(const std::vector<double>& xs, const std::vector<double>& q_squared, Real x,
                          Real scale_squared, const std::function<Real(Real, Real)>& at) {
    const double lowest = q_squared.front();
    const double highest = q_squared.back();
    const double next_highest = q_squared[q_squared.size() - 2];
    const Mask low_x = x < xs[0];
    const Mask low_q = scale_squared < lowest;
    const Mask high_q = scale_squared > highest;

    // The continuation needs the nearest point of the grid, and a second point further inside along each axis.
    const Real inner_q = select(low_q, 1.01 * lowest, next_highest);
    const EdgeValues along_q{at(x, scale_squared), at(x, inner_q)};
    const EdgeValues along_q_at_inner_x{at(xs[1], scale_squared), at(xs[1], inner_q)};
    const auto toward_high_q = [&](const EdgeValues& y) {
        return select(high_q, continued(max(scale_squared, highest), highest, next_highest, y), y.at_edge);
    };
    const auto toward_low_x = [&](const EdgeValues& y) {
        return select(low_x, continued(min(x, xs[0]), xs[0], xs[1], y), y.at_edge);
    };
    const Real value = toward_low_x({toward_high_q(along_q), toward_high_q(along_q_at_inner_x)});

    // Below the grid, x f goes as a power of Q^2. That power starts from the anomalous dimension d log(f) / d log(Q^2)
    // at the edge, which is measured over a step of 1%, and reaches 1 at Q = 0.
    const Mask sizeable = abs(value) >= 1e-5;
    const Real at_inner_q = toward_low_x({along_q.at_inner, along_q_at_inner_x.at_inner});
    const Real growth = (at_inner_q - value) / select(sizeable, value, 1);
    const Real anomalous = select(sizeable, max(growth * 100, -2.5), 1);
    const Real ratio = min(scale_squared * (1 / lowest), 1);
    return value * pow(ratio, anomalous * ratio + 1 - ratio);
}

}  // namespace hemera
