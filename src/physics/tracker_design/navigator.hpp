// Finds the modules that a helix crosses. All positions are relative to the beam spot.
#pragma once

#include <array>
#include <vector>

#include "physics/tracker_design/helix.hpp"

namespace hemera::tracker {

struct Crossing {
    std::size_t module = 0;
    double s = 0;
    Vector3 position{};
    /// The path through the module, divided by its thickness.
    double obliquity = 1;
};

/// The range of radius and of z that some modules fill.
struct Envelope {
    double min_r = INFINITY;
    double max_r = 0;
    double min_z = INFINITY;
    double max_z = -INFINITY;

    void include(const Envelope& other);
};

class Navigator {
  public:
    /// The tracker must outlive the navigator.
    explicit Navigator(const Tracker& tracker);

    /// Lists the crossings from the arc length `from` until the helix turns back to the beam, in their order.
    std::vector<Crossing> crossings(const HostHelix& helix, double from = 0) const;
    /// Gives the first of those crossings in a module that is not among those `passed`.
    std::optional<Crossing> next_crossing(const HostHelix& helix, double from,
                                          const std::vector<std::size_t>& passed) const;
    const Envelope& envelope(std::size_t layer) const { return layers_[layer].envelope; }

  private:
    static constexpr int sectors = 64;

    struct Plane {
        std::size_t module;
        Envelope envelope;
    };
    /// A layer's modules, listed in each sector of azimuth that they reach into.
    struct SortedLayer {
        Envelope envelope;
        std::array<std::vector<Plane>, sectors> planes;
    };
    /// The range of s in which a helix is inside a layer's envelope.
    struct Passage {
        const SortedLayer* layer;
        double entry;
        double exit;
    };

    void add_module(std::size_t index);
    std::vector<Passage> passages(const HostHelix& helix, double from) const;
    void add_crossings(const HostHelix& helix, const Passage& passage, std::vector<Crossing>& found) const;
    std::optional<Crossing> intersect(const HostHelix& helix, std::size_t index, const Passage& passage) const;

    const Tracker* tracker_;
    std::vector<SortedLayer> layers_;
};

}  // namespace hemera::tracker
