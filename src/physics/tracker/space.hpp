// Traced vectors in space, and the axes of modules.
#pragma once

#include "jit/lists/constants.hpp"
#include "physics/tracker/tracker.hpp"

namespace hemera::tracker {

struct Position {
    Real x;
    Real y;
    Real z;
};

inline Position operator+(const Position& a, const Position& b) {
    return {a.x + b.x, a.y + b.y, a.z + b.z};
}
inline Position operator-(const Position& a, const Position& b) {
    return {a.x - b.x, a.y - b.y, a.z - b.z};
}
inline Position operator*(Real factor, const Position& a) {
    return {factor * a.x, factor * a.y, factor * a.z};
}
inline Real transverse_dot(const Position& a, const Position& b) {
    return a.x * b.x + a.y * b.y;
}
inline Real dot(const Position& a, const Position& b) {
    return transverse_dot(a, b) + a.z * b.z;
}
/// The component along z of the vector product.
inline Real transverse_cross(const Position& a, const Position& b) {
    return a.x * b.y - a.y * b.x;
}

/// The centres and axes of all modules. Centres are relative to the beam spot.
class ModuleFrames {
  public:
    explicit ModuleFrames(const Tracker& tracker)
        : centre_(vectors(tracker, &Module::centre, tracker.beam_spot)),
          u_(vectors(tracker, &Module::u)),
          v_(vectors(tracker, &Module::v)) {}

    Position centre(Real module) const { return read(centre_, module); }
    Position u(Real module) const { return read(u_, module); }
    Position v(Real module) const { return read(v_, module); }

  private:
    using Vectors = std::array<lists::Constants, 3>;

    static Vectors vectors(const Tracker& tracker, Vector3 Module::* member, const Vector3& origin = {}) {
        const auto along = [&](std::size_t k) {
            return lists::Constants(tracker.modules,
                                    [&](const Module& module) { return (module.*member)[k] - origin[k]; });
        };
        return {along(0), along(1), along(2)};
    }
    static Position read(const Vectors& all, Real module) { return {all[0][module], all[1][module], all[2][module]}; }

    Vectors centre_;
    Vectors u_;
    Vectors v_;
};

}  // namespace hemera::tracker
