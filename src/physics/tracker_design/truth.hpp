// Holds what a simulation knows of an event: its particles, and which of them made each hit.
#pragma once

#include <cstdint>
#include <vector>

#include "physics/tracker/tracker.hpp"

namespace hemera::tracker {

struct TrueParticle {
    /// Where the particle was made, in the detector's frame, and its momentum there.
    Vector3 vertex{};
    Vector3 momentum{};
    double charge = 0;
};

struct TrueHit {
    static constexpr std::int64_t noise = -1;

    /// A place in EventTruth::particles, or `noise`.
    std::int64_t particle = noise;
    /// The layer of the hit's module.
    std::size_t layer = 0;
};

struct EventTruth {
    std::vector<TrueParticle> particles{};
    /// These are in the order of the event's hits.
    std::vector<TrueHit> hits{};
};

}  // namespace hemera::tracker
