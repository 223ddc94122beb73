#include "physics/tracker_design/simple_layout.hpp"

#include <algorithm>
#include <numbers>

#include "core/support/error.hpp"

namespace hemera::tracker {
namespace {

/// Neighbours share at least this part of their width, and lie this part of it apart along their normal.
constexpr double overlap_share = 0.06;
constexpr double stagger_share = 0.04;

/// Rounds a number of modules up, after checking that the tracker has room for so many times `each`.
std::size_t module_count(const Tracker& tracker, double count, std::size_t each = 1) {
    const double total = std::ceil(count) * static_cast<double>(each) + static_cast<double>(tracker.modules.size());
    if (!(total <= Tracker::most_modules)) {
        throw InputError("the tracker would have more than {} modules. Make the modules larger, or the layers smaller.",
                         Tracker::most_modules);
    }
    return static_cast<std::size_t>(std::ceil(count));
}

/// Gives the centres of the fewest modules of one length that cover a range.
std::vector<double> centres_in_row(const Tracker& tracker, double from, double to, double length) {
    const double span = to - from - length;
    if (span <= 0) return {from + length / 2};
    const std::size_t gaps = module_count(tracker, span / (length * (1 - overlap_share)));
    std::vector<double> centres(gaps + 1);
    for (std::size_t i = 0; i <= gaps; ++i) {
        centres[i] = from + length / 2 + span * static_cast<double>(i) / static_cast<double>(gaps);
    }
    return centres;
}

/// Gives the azimuths of the fewest modules that close a circle. Their number is a multiple of `depths`.
std::vector<double> azimuths_in_ring(const Tracker& tracker, double radius, double width, std::size_t depths) {
    const double angle = 2 * std::atan(width * (1 - overlap_share) / (2 * radius));
    std::vector<double> azimuths(
        depths * module_count(tracker, 2 * std::numbers::pi / angle / static_cast<double>(depths), depths));
    for (std::size_t i = 0; i < azimuths.size(); ++i) {
        azimuths[i] = 2 * std::numbers::pi * static_cast<double>(i) / static_cast<double>(azimuths.size());
    }
    return azimuths;
}

AxisResponse uniform_response(double error) {
    return {.error = error, .error_single = error, .error_single_wide = error, .error_edge = error};
}

/// Adds a layer without modules, and returns a module of it that has yet to be placed.
Module start_layer(Tracker& tracker, bool is_barrel, const ModuleDesign& design) {
    if (tracker.layers.size() >= Tracker::most_layers) {
        throw InputError("the tracker would have more than {} layers. Leave some out.", Tracker::most_layers);
    }
    tracker.layers.push_back({.is_barrel = is_barrel, .radiation_lengths = design.radiation_lengths});
    const auto sensor =
        static_cast<std::size_t>(std::ranges::find(tracker.sensors, design.sensor) - tracker.sensors.begin());
    if (sensor == tracker.sensors.size()) tracker.sensors.push_back(design.sensor);
    return {.layer = tracker.layers.size() - 1,
            .sensor = sensor,
            .thickness = design.thickness,
            .along_u = uniform_response(design.error_u),
            .along_v = uniform_response(design.error_v)};
}

/// Gives a module's offset along its normal. A ring's modules take turns at `depths` depths, and the next ring's lie
/// between those.
double stagger(std::size_t around, std::size_t along, std::size_t depths, double width) {
    const auto step = static_cast<double>(2 * (around % depths) + along % 2);
    return stagger_share * width * ((step + 0.5) / static_cast<double>(depths) - 1);
}

}  // namespace

void add_barrel(Tracker& tracker, const BarrelDesign& barrel, const ModuleDesign& design) {
    const double width = design.sensor.u.length();
    if (!(barrel.radius >= width)) {
        throw InputError("the radius {} is less than a module's width, {}. Make the modules narrower.", barrel.radius,
                         width);
    }
    const double reach = std::max(barrel.half_length, design.sensor.v.length() / 2);
    const std::vector<double> zs = centres_in_row(tracker, -reach, reach, design.sensor.v.length());
    const std::vector<double> azimuths = azimuths_in_ring(tracker, barrel.radius, width, 2);
    module_count(tracker, static_cast<double>(azimuths.size()), zs.size());
    Module module = start_layer(tracker, true, design);
    for (std::size_t along = 0; along < zs.size(); ++along) {
        for (std::size_t around = 0; around < azimuths.size(); ++around) {
            const double cosine = std::cos(azimuths[around]);
            const double sine = std::sin(azimuths[around]);
            const double radius = barrel.radius + stagger(around, along, 2, width);
            module.centre = {radius * cosine, radius * sine, zs[along]};
            module.u = {-sine, cosine, 0};
            module.v = {0, 0, 1};
            module.w = {cosine, sine, 0};
            tracker.modules.push_back(module);
        }
    }
}

void add_disk(Tracker& tracker, const DiskDesign& disk, const ModuleDesign& design) {
    const double width = design.sensor.u.length();
    const double length = design.sensor.v.length();
    if (!(disk.inner_radius > 0 && disk.outer_radius > disk.inner_radius)) {
        throw InputError("a disk from the radius {} to {} is not a ring. Give two positive radii, the smaller first.",
                         disk.inner_radius, disk.outer_radius);
    }
    const std::vector<double> radii = centres_in_row(tracker, disk.inner_radius, disk.outer_radius, length);
    Module module = start_layer(tracker, false, design);
    for (std::size_t ring = 0; ring < radii.size(); ++ring) {
        // Rectangles that close the ring's outer edge overlap several times at its inner edge.
        const double outer = radii[ring] + length / 2;
        const std::size_t depths = module_count(tracker, 1.2 * outer / (outer - length));
        const std::vector<double> azimuths = azimuths_in_ring(tracker, outer, width, depths);
        for (std::size_t around = 0; around < azimuths.size(); ++around) {
            const double cosine = std::cos(azimuths[around]);
            const double sine = std::sin(azimuths[around]);
            module.centre = {radii[ring] * cosine, radii[ring] * sine, disk.z + stagger(around, ring, depths, width)};
            module.u = {sine, -cosine, 0};
            module.v = {cosine, sine, 0};
            module.w = {0, 0, 1};
            tracker.modules.push_back(module);
        }
    }
}

}  // namespace hemera::tracker
