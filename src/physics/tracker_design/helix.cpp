#include "physics/tracker_design/helix.hpp"

#include <algorithm>
#include <numbers>

namespace hemera::tracker {

HostHelix HostHelix::through(const Vector3& point, double azimuth, double cot_theta, double curvature) {
    const double along = point[0] * std::cos(azimuth) + point[1] * std::sin(azimuth);
    const double across = point[1] * std::cos(azimuth) - point[0] * std::sin(azimuth);
    const double turn = std::atan2(curvature * along, 1 + curvature * across);
    const double centre_over_radius = std::hypot(curvature * along, 1 + curvature * across);
    return {.phi = std::remainder(azimuth - turn, 2 * std::numbers::pi),
            .d0 = -(2 * across + curvature * (along * along + across * across)) / (1 + centre_over_radius),
            .curvature = curvature,
            .cot_theta = cot_theta,
            .z0 = point[2] - cot_theta * turn / curvature};
}

Vector3 HostHelix::position(double s) const {
    const double half_angle = curvature * s / 2;
    const double chord = 2 * std::sin(half_angle) / curvature;
    return {d0 * std::sin(phi) + chord * std::cos(phi + half_angle),
            -d0 * std::cos(phi) + chord * std::sin(phi + half_angle), z0 + cot_theta * s};
}

Vector3 HostHelix::tangent(double s) const {
    return {std::cos(phi + curvature * s), std::sin(phi + curvature * s), cot_theta};
}

double HostHelix::arc_to(const Vector3& point) const {
    const double along = point[0] * std::cos(phi) + point[1] * std::sin(phi);
    const double across = point[1] * std::cos(phi) - point[0] * std::sin(phi) + d0;
    return std::atan2(curvature * along, 1 - curvature * across) / curvature;
}

// The radius and the chord from s = 0 obey r^2 = d0^2 + (1 - curvature d0) chord^2.
double HostHelix::arc_to_radius(double radius) const {
    const double chord = std::sqrt(std::max(0.0, (radius * radius - d0 * d0) / (1 - curvature * d0)));
    return 2 * std::asin(std::min(1.0, std::abs(curvature) * chord / 2)) / std::abs(curvature);
}

double HostHelix::half_turn() const {
    return std::numbers::pi / std::abs(curvature);
}

double highland_angle(double radiation_lengths, double momentum) {
    if (radiation_lengths <= 0) return 0;
    return highland_gev / momentum * std::sqrt(radiation_lengths) *
           std::max(0.0, 1 + highland_log_factor * std::log(radiation_lengths));
}

}  // namespace hemera::tracker
