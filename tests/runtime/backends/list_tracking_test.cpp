// Every back end turns pixels into the same bits at each stage of the tracking chain.

#include <cmath>

#include "list_plans.hpp"
#include "physics/tracker/tracking_plan.hpp"
#include "physics/tracker_design/derived_cuts.hpp"
#include "physics/tracker_design/simple_layout.hpp"
#include "physics/tracker_design/simulation.hpp"
#include "runtime/gpu/list_program.hpp"
#include "runtime/gpu/nvrtc.hpp"

namespace hemera::testing {
namespace {

const tracker::PixelAxis sensor_axis{.pixels = 200, .pitch = 0.01};

/// Five barrel layers in a field of 2 T, in centimetres.
tracker::Tracker five_barrels() {
    const tracker::ModuleDesign design{.sensor = {sensor_axis, sensor_axis},
                                       .thickness = 0.03,
                                       .error_u = 0.003,
                                       .error_v = 0.003,
                                       .radiation_lengths = 0.01};
    tracker::Tracker detector{.gev_per_radius = 0.006};
    for (const double radius : {3, 6, 9, 12, 15}) add_barrel(detector, {.radius = radius, .half_length = 20}, design);
    derive_cuts(detector, {.min_pt = 0.5, .beam_length = 3, .max_d0 = 0.02, .min_hits = 4});
    return detector;
}

/// Each hit fires two neighbouring pixels, which share its charge as it lies between their centres.
ListValues fired_pixels(const tracker::Tracker& detector, const tracker::SimulatedEvent& event) {
    ListValues pixels(4);
    for (const tracker::SimulatedHit& hit : event.hits) {
        const tracker::Module& module = detector.modules[hit.module];
        const auto along = [&](const tracker::Vector3& axis) {
            double distance = sensor_axis.length() / 2;
            for (std::size_t i = 0; i < axis.size(); ++i) distance += (hit.position[i] - module.centre[i]) * axis[i];
            return distance / sensor_axis.pitch;
        };
        const double row = along(module.u) - 0.5;
        for (const double fired : {std::floor(row), std::floor(row) + 1}) {
            const Numbers pixel{static_cast<double>(hit.module), fired, std::floor(along(module.v)),
                                20000 * (1 - std::abs(fired - row))};
            for (std::size_t k = 0; k < pixel.size(); ++k) pixels[k].push_back(pixel[k]);
        }
    }
    return pixels;
}

TEST_P(Backend, ListsOfTracksHaveTheSameBitsEverywhere) {
    const tracker::Tracker detector = five_barrels();
    const tracker::Simulation simulation(detector, {.pile_up = 8, .beam_length = 3, .noise_per_module = 0.05});
    std::vector<Lists> events;
    while (events.size() < 3) events.push_back({fired_pixels(detector, simulation.event(1, events.size()))});
    events.insert(events.begin() + 1, {ListValues(4)});
    const tracker::TrackingPlan plan =
        trace_tracking(detector, {.input = tracker::InputLevel::charges, .keeps_stages = true});

    Device& cpu = machine_of("cpu").device();
    const Recipe on_cpu = recipe_on(cpu, plan.traced);
    const auto alone_on_cpu = [&](const Lists& event) { return run_cases(cpu, on_cpu, {event})[0].outputs; };
    const Lists first = alone_on_cpu(events[0]);
    for (std::size_t i = 0; i < first.size(); ++i) EXPECT_FALSE(first[i][0].empty()) << plan.outputs[i].name;
    expect_as_judged(machine(), plan.traced, events, alone_on_cpu);
}

TEST(Nvrtc, MakesMachineCodeOfListsOfTracks) {
    std::optional<gpu::Nvrtc> compiler;
    try {
        compiler.emplace();
    } catch (const std::runtime_error& error) {
        GTEST_SKIP() << error.what();
    }
    const gpu::Properties h100{.dialect = jit::cuda_dialect,
                               .name = "",
                               .compute_units = 132,
                               .memory_bytes = 0,
                               .block_limits = {32, 1024, 227 << 10},
                               .argument_bytes = 4096};
    const tracker::TrackingPlan plan = trace_tracking(five_barrels(), {.input = tracker::InputLevel::charges});
    std::vector<jit::ListSources::File> files =
        list_sources(h100.dialect, plan.traced.kernels, list_limits(h100)).files;
    files.push_back(list_primitives_source(h100));
    for (const jit::ListSources::File& file : files) {
        const gpu::CompiledCuda code = compiler->compile(file.text, 90, /*is_exact=*/true);
        EXPECT_NE(code.image.find(file.names.back()), std::string::npos);
        EXPECT_GT(code.reported("registers"), 0);
    }
}

}  // namespace
}  // namespace hemera::testing
