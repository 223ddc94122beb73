// The path of a charged particle in a uniform field along z, and its scattering in a thin layer.
#pragma once

#include <cmath>

#include "physics/tracker/tracker.hpp"

namespace hemera::tracker {

inline double scalar_product(const Vector3& a, const Vector3& b) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}
inline Vector3 displacement(const Vector3& from, const Vector3& to) {
    return {to[0] - from[0], to[1] - from[1], to[2] - from[2]};
}
/// Returns point + distance * direction.
inline Vector3 moved(const Vector3& point, double distance, const Vector3& direction) {
    return {point[0] + distance * direction[0], point[1] + distance * direction[1], point[2] + distance * direction[2]};
}
inline double radius_of(const Vector3& point) {
    return std::sqrt(point[0] * point[0] + point[1] * point[1]);
}

/// A helix, given at its point nearest to the z axis, which is (d0 sin phi, -d0 cos phi, z0). The arc length s is
/// measured from there in the transverse plane.
struct HostHelix {
    double phi = 0;
    double d0 = 0;
    /// This is dphi/ds, which is -charge * Tracker::gev_per_radius / pT. It must not be zero.
    double curvature = 1;
    double cot_theta = 0;
    double z0 = 0;

    /// Makes the helix that passes through a point with the given azimuth.
    static HostHelix through(const Vector3& point, double azimuth, double cot_theta, double curvature);

    Vector3 position(double s) const;
    /// Gives the derivative of the position by s.
    Vector3 tangent(double s) const;
    /// Gives s at a point of the helix within half a turn of s = 0.
    double arc_to(const Vector3& point) const;
    /// Gives s where the helix passes a radius on its way out. That is 0 if it is never so close, and the s of half a
    /// turn if it never gets so far.
    double arc_to_radius(double radius) const;
    double half_turn() const;
    /// Gives the path's length for a unit of s, which is also p / pT.
    double stretch() const { return std::sqrt(1 + cot_theta * cot_theta); }
};

/// Gives the width of the scattering angle in one plane, by Highland's formula as Lynch and Dahl revised it, for a
/// particle at the speed of light.
double highland_angle(double radiation_lengths, double momentum);

}  // namespace hemera::tracker
