#include "physics/tracker_design/navigator.hpp"

#include <algorithm>
#include <numbers>

namespace hemera::tracker {
namespace {

/// Envelopes grow by this share of a module's size, so that a flat layer's has a thickness.
constexpr double envelope_margin = 1e-4;

std::array<Vector3, 4> corners_of(const Vector3& centre, const Module& module, const Sensor& sensor) {
    const auto corner = [&](double u, double v) {
        return moved(moved(centre, u * sensor.u.length(), module.u), v * sensor.v.length(), module.v);
    };
    return {corner(-0.5, -0.5), corner(0.5, -0.5), corner(0.5, 0.5), corner(-0.5, 0.5)};
}

double least_radius_on_edge(const Vector3& from, const Vector3& to) {
    const Vector3 edge = displacement(from, to);
    const double length2 = edge[0] * edge[0] + edge[1] * edge[1];
    if (length2 == 0) return radius_of(from);
    return radius_of(moved(from, std::clamp(-(from[0] * edge[0] + from[1] * edge[1]) / length2, 0.0, 1.0), edge));
}

Envelope envelope_of(const std::array<Vector3, 4>& corners, double margin) {
    Envelope envelope;
    for (std::size_t i = 0; i < corners.size(); ++i) {
        envelope.include({.min_r = least_radius_on_edge(corners[i], corners[(i + 1) % corners.size()]) - margin,
                          .max_r = radius_of(corners[i]) + margin,
                          .min_z = corners[i][2] - margin,
                          .max_z = corners[i][2] + margin});
    }
    return envelope;
}

bool overlap(const Envelope& a, const Envelope& b) {
    return a.min_z <= b.max_z && b.min_z <= a.max_z && a.min_r <= b.max_r && b.min_r <= a.max_r;
}

/// Gives the first and last of `sectors` sectors that the points span. Either may lie outside [0, sectors).
template <std::size_t count>
std::pair<int, int> sector_range(const std::array<Vector3, count>& points, int sectors) {
    const double turn = 2 * std::numbers::pi;
    const double first = std::atan2(points[0][1], points[0][0]);
    double least = 0;
    double greatest = 0;
    for (std::size_t i = 1; i < count; ++i) {
        const double angle = std::remainder(std::atan2(points[i][1], points[i][0]) - first, turn);
        least = std::min(least, angle);
        greatest = std::max(greatest, angle);
    }
    const auto sector = [&](double angle) { return static_cast<int>(std::floor((first + angle) / turn * sectors)); };
    return {sector(least) + 2 * sectors, sector(greatest) + 2 * sectors};
}

}  // namespace

void Envelope::include(const Envelope& other) {
    min_r = std::min(min_r, other.min_r);
    max_r = std::max(max_r, other.max_r);
    min_z = std::min(min_z, other.min_z);
    max_z = std::max(max_z, other.max_z);
}

Navigator::Navigator(const Tracker& tracker) : tracker_(&tracker), layers_(tracker.layers.size()) {
    for (std::size_t index = 0; index < tracker.modules.size(); ++index) add_module(index);
}

void Navigator::add_module(std::size_t index) {
    const Module& module = tracker_->modules[index];
    const Sensor& sensor = tracker_->sensors[module.sensor];
    const auto corners = corners_of(displacement(tracker_->beam_spot, module.centre), module, sensor);
    const Plane plane{.module = index, .envelope = envelope_of(corners, envelope_margin * sensor.u.length())};
    SortedLayer& layer = layers_[module.layer];
    layer.envelope.include(plane.envelope);
    const auto [first, last] = sector_range(corners, sectors);
    for (int sector = first; sector <= last; ++sector) {
        layer.planes[static_cast<std::size_t>(sector % sectors)].push_back(plane);
    }
}

std::vector<Navigator::Passage> Navigator::passages(const HostHelix& helix, double from) const {
    std::vector<Passage> found;
    for (const SortedLayer& layer : layers_) {
        const Envelope& envelope = layer.envelope;
        if (envelope.min_z > envelope.max_z) continue;
        Passage passage{.layer = &layer, .entry = from, .exit = helix.half_turn()};
        if (helix.cot_theta != 0) {
            const double at_min_z = (envelope.min_z - helix.z0) / helix.cot_theta;
            const double at_max_z = (envelope.max_z - helix.z0) / helix.cot_theta;
            passage.entry = std::max(passage.entry, std::min(at_min_z, at_max_z));
            passage.exit = std::min(passage.exit, std::max(at_min_z, at_max_z));
        }
        if (passage.entry >= passage.exit) continue;
        passage.entry = std::max(passage.entry, helix.arc_to_radius(envelope.min_r));
        passage.exit = std::min(passage.exit, helix.arc_to_radius(envelope.max_r));
        if (passage.entry < passage.exit) found.push_back(passage);
    }
    std::ranges::stable_sort(found, {}, &Passage::entry);
    return found;
}

// Newton's method finds where the helix meets the module's plane.
std::optional<Crossing> Navigator::intersect(const HostHelix& helix, std::size_t index, const Passage& passage) const {
    constexpr int most_steps = 12;
    const Module& module = tracker_->modules[index];
    const Sensor& sensor = tracker_->sensors[module.sensor];
    const Vector3 centre = displacement(tracker_->beam_spot, module.centre);
    double s = (passage.entry + passage.exit) / 2;
    for (int step = 0; step < most_steps; ++step) {
        const Vector3 tangent = helix.tangent(s);
        const Vector3 position = helix.position(s);
        const double slope = scalar_product(tangent, module.w);
        if (slope == 0) return std::nullopt;
        const double advance = scalar_product(displacement(position, centre), module.w) / slope;
        s += advance;
        if (std::abs(helix.curvature) * advance * advance > 1e-6 * sensor.u.pitch) continue;
        const Vector3 point = moved(position, advance, tangent);
        const Vector3 offset = displacement(centre, point);
        if (s < passage.entry || s > passage.exit ||
            2 * std::abs(scalar_product(offset, module.u)) > sensor.u.length() ||
            2 * std::abs(scalar_product(offset, module.v)) > sensor.v.length()) {
            return std::nullopt;
        }
        return Crossing{.module = index, .s = s, .position = point, .obliquity = helix.stretch() / std::abs(slope)};
    }
    return std::nullopt;
}

void Navigator::add_crossings(const HostHelix& helix, const Passage& passage, std::vector<Crossing>& found) const {
    const std::array ends{helix.position(passage.entry), helix.position(passage.exit)};
    const Envelope swept{.min_r = radius_of(ends[0]),
                         .max_r = radius_of(ends[1]),
                         .min_z = std::min(ends[0][2], ends[1][2]),
                         .max_z = std::max(ends[0][2], ends[1][2])};
    const auto [first, last] = sector_range(ends, sectors);
    for (int sector = first; sector <= last; ++sector) {
        for (const Plane& plane : passage.layer->planes[static_cast<std::size_t>(sector % sectors)]) {
            if (!overlap(plane.envelope, swept)) continue;
            if (std::ranges::find(found, plane.module, &Crossing::module) != found.end()) continue;
            if (const auto crossing = intersect(helix, plane.module, passage)) found.push_back(*crossing);
        }
    }
}

std::vector<Crossing> Navigator::crossings(const HostHelix& helix, double from) const {
    std::vector<Crossing> found;
    for (const Passage& passage : passages(helix, from)) add_crossings(helix, passage, found);
    std::ranges::stable_sort(found, {}, &Crossing::s);
    return found;
}

std::optional<Crossing> Navigator::next_crossing(const HostHelix& helix, double from,
                                                 const std::vector<std::size_t>& passed) const {
    std::vector<Crossing> found;
    for (const Passage& passage : passages(helix, from)) {
        if (std::ranges::any_of(found, [&](const Crossing& crossing) { return crossing.s < passage.entry; })) break;
        add_crossings(helix, passage, found);
        std::erase_if(found, [&](const Crossing& crossing) { return std::ranges::count(passed, crossing.module) > 0; });
    }
    if (found.empty()) return std::nullopt;
    return std::ranges::min(found, {}, &Crossing::s);
}

}  // namespace hemera::tracker
