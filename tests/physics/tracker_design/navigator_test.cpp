#include "physics/tracker_design/navigator.hpp"

#include <numbers>
#include <set>

#include <gtest/gtest.h>

#include "core/support/item_random.hpp"
#include "physics/tracker_design/derived_cuts.hpp"
#include "physics/tracker_design/simple_layout.hpp"

namespace hemera::tracker {
namespace {

Tracker small_layout() {
    Tracker tracker{.gev_per_radius = 1e-3, .beam_spot = {0.5, -0.3, 2}};
    const ModuleDesign design{.sensor = {.u = {200, 0.1}, .v = {600, 0.1}}, .radiation_lengths = 0.01};
    for (const double radius : {30, 60, 90}) add_barrel(tracker, {.radius = radius, .half_length = 100}, design);
    for (const double z : {150, 200}) add_disk(tracker, {.z = z, .inner_radius = 30, .outer_radius = 100}, design);
    return tracker;
}

/// Walks along the helix in short steps, and notes each module whose plane it passes within the module's edges.
std::set<std::size_t> modules_by_walking(const Tracker& tracker, const HostHelix& helix) {
    const double step = 1.5;
    std::set<std::size_t> modules;
    for (int i = 0; (i + 1) * step < std::min(helix.half_turn(), 180.0); ++i) {
        const Vector3 from = moved(helix.position(i * step), 1, tracker.beam_spot);
        const Vector3 to = moved(helix.position((i + 1) * step), 1, tracker.beam_spot);
        for (std::size_t index = 0; const Module& module : tracker.modules) {
            const double before = scalar_product(displacement(module.centre, from), module.w);
            const double after = scalar_product(displacement(module.centre, to), module.w);
            if (before * after < 0) {
                const Vector3 point = moved(from, before / (before - after), displacement(from, to));
                const Vector3 offset = displacement(module.centre, point);
                if (std::abs(scalar_product(offset, module.u)) < 10 && std::abs(scalar_product(offset, module.v)) < 30)
                    modules.insert(index);
            }
            ++index;
        }
    }
    return modules;
}

TEST(Navigator, FindsTheModulesThatAWalkFinds) {
    const Tracker tracker = small_layout();
    const Navigator navigator(tracker);
    ItemRandom random(1, ItemRandom::Purpose::simulating, 0);
    std::size_t crossed = 0;
    for (int i = 0; i < 60; ++i) {
        const HostHelix helix{.phi = std::numbers::pi * (2 * random() - 1),
                              .d0 = random() - 0.5,
                              .curvature = (random() - 0.5) / 20,
                              .cot_theta = 6 * random() - 2,
                              .z0 = 40 * (random() - 0.5)};
        std::set<std::size_t> found;
        for (const Crossing& crossing : navigator.crossings(helix)) found.insert(crossing.module);
        EXPECT_EQ(found, modules_by_walking(tracker, helix)) << i;
        crossed += found.size();
    }
    EXPECT_GT(crossed, 120);
}

TEST(HostHelix, IsTheSameThroughAnyOfItsPoints) {
    for (const double curvature : {-0.01, 1e-9, 0.003}) {
        const HostHelix helix{.phi = 2.5, .d0 = -0.7, .curvature = curvature, .cot_theta = 1.3, .z0 = 12};
        const Vector3 point = helix.position(150);
        const HostHelix again = HostHelix::through(point, helix.phi + 150 * curvature, helix.cot_theta, curvature);
        EXPECT_NEAR(again.phi, helix.phi, 1e-12);
        EXPECT_NEAR(again.d0, helix.d0, 1e-10);
        EXPECT_NEAR(again.z0, helix.z0, 1e-10);
        EXPECT_NEAR(helix.arc_to(point), 150, 1e-10);
        EXPECT_NEAR(helix.arc_to_radius(radius_of(point)), 150, 1e-10);
    }
}

TEST(DerivedCuts, PairLayersOutwardsWithWindowsThatHoldTheLeastPt) {
    Tracker tracker = small_layout();
    derive_cuts(tracker, {.min_pt = 0.5, .beam_length = 10, .max_d0 = 0, .min_hits = 3});
    std::set<std::pair<std::size_t, std::size_t>> pairs;
    for (const LayerPair& pair : tracker.pairs) pairs.emplace(pair.inner, pair.outer);
    // No line from within 40 of the origin crosses both layer 1 and the far disk, or both layer 2 and a disk.
    const decltype(pairs) expected{{0, 1}, {0, 2}, {0, 3}, {0, 4}, {1, 2}, {1, 3}, {3, 4}};
    EXPECT_EQ(pairs, expected);
    // A circle of radius R from the beam has the azimuth asin(r / 2R) at the radius r.
    const double turn = std::asin(60 / 1000.0) - std::asin(30 / 1000.0);
    EXPECT_GT(tracker.pairs[0].max_dphi, turn);
    EXPECT_LT(tracker.pairs[0].max_dphi, 1.6 * turn);
}

}  // namespace
}  // namespace hemera::tracker
