// Every back end gives the reference amplitudes, and integrates and unweights as the CPU does.

#include <nlohmann/json.hpp>

#include "backend.hpp"
#include "core/support/system.hpp"
#include "input/runs/runs.hpp"
#include "jobs/evaluate/matrix_elements.hpp"
#include "jobs/generate/comparison.hpp"
#include "jobs/generate/event_builder.hpp"
#include "numerics/integrate/unweighting.hpp"
#include "physics/cross_section/process_integrator.hpp"

namespace hemera::testing {
namespace {

namespace fs = std::filesystem;

Reporter silent;

void expect_reference_amplitudes(const fs::path& file, Precision precision, double tolerance, Dispatcher& dispatcher) {
    const auto reference = nlohmann::json::parse(read_text(file, "reference", 10));
    const ParamCard card = ParamCard::read(file.parent_path() / reference["param_card"].get<std::string>());
    const Model model({.name = reference["model"].get<std::string>(), .param_card = card}, silent);
    const std::vector<Subprocess> subprocesses =
        expand_process(reference["process"].get<std::string>(), model, ParticleNames(model, {}));
    const std::vector<double> found =
        matrix_elements(model, subprocesses, Widths::all, precision, file, dispatcher).value().values;
    ASSERT_EQ(found.size(), reference["points"].size());
    for (std::size_t i = 0; i < found.size(); ++i)
        EXPECT_NEAR(found[i] / reference["points"][i]["me2"].get<double>(), 1, tolerance)
            << file.stem() << " point " << i;
}

hemera::Setup setup_of(const std::string& process, Device& host) {
    return {load_cards({process}, silent)[0], {installation_folder() / "share/hemera/pdf"}, host, silent};
}

TEST_P(Backend, GivesAllReferenceAmplitudes) {
    std::size_t files = 0;
    for (const fs::path& file : fs::directory_iterator(data_folder() / "amplitudes")) {
        if (file.extension() != ".json") continue;
        expect_reference_amplitudes(file, Precision::full, 1e-10, machine().dispatcher());
        ++files;
    }
    EXPECT_GE(files, 34);
}

TEST_P(Backend, GivesAmplitudesInLowerPrecision) {
    const fs::path file = data_folder() / "amplitudes/gg_ttxg.json";
    expect_reference_amplitudes(file, Precision::mixed, 1e-5, machine().dispatcher());
    expect_reference_amplitudes(file, Precision::single, 1e-4, machine().dispatcher());
}

TEST_P(Backend, IntegratesAndUnweightsAsTheCpuDoes) {
    const hemera::Setup setup = setup_of("u d~ > e+ ve g", machine().host());
    const IntegrationGoal goal{1, 0.05, 300};
    const auto run = [&](Dispatcher& dispatcher) {
        const ProcessIntegrator integrands(setup, Precision::full, dispatcher, machine().host(), silent);
        Integral integral = integrands.integrate(goal);
        UnweightedPoints points(integrands.tallies(), integral, goal, fs::temp_directory_path(), dispatcher, silent);
        return std::pair(integral.total(), points.next(goal.events));
    };
    Machine narrow({.backend = "cpu", .threads = 1, .vector_width = 2});
    const auto [expected, expected_points] = run(narrow.dispatcher());
    const auto [found, found_points] = run(machine().dispatcher());
    // The random numbers are the same, so only rounding differs.
    EXPECT_NEAR(found.value / expected.value, 1, 1e-7);
    EXPECT_NEAR(found.variance / expected.variance, 1, 1e-6);
    ASSERT_EQ(found_points.size(), goal.events);
    for (std::size_t i = 0; i < goal.events; ++i) {
        for (std::size_t k = 0; k < found_points[i].values.size(); ++k)
            ASSERT_NEAR(found_points[i].values[k], expected_points[i].values.at(k),
                        1e-5 * (1 + std::abs(found_points[i].values[k])))
                << i << " " << k;
    }
}

TEST_P(Backend, SamplesManyJetsAsTheCpuDoes) {
    const hemera::Setup setup = setup_of("g u > t t~ g u", machine().host());
    Machine cpu({.backend = "cpu", .threads = 1});
    const Comparison found = compare(setup, {cpu.dispatcher(), cpu.host(), Precision::full},
                                     {machine().dispatcher(), machine().host(), Precision::full}, 4000, {}, silent);
    // The roulette leaves only some of the points their matrix element.
    EXPECT_GT(found.passing, 400);
    EXPECT_LT(found.passing, 3000);
    EXPECT_EQ(found.cut_flips, 0);
    EXPECT_LT(found.weight.greatest, 1e-7);
}

TEST_P(Backend, DrawsHelicitiesAndColoursAsTheHostDoes) {
    const hemera::Setup setup = setup_of("p p > t t~ j", machine().host());
    Machine cpu({.backend = "cpu", .threads = 1});
    const IntegrationGoal goal{1, 0.05, 300};
    const ProcessIntegrator integrands(setup, Precision::full, cpu.dispatcher(), cpu.host(), silent);
    Integral integral = integrands.integrate(goal);
    UnweightedPoints unweighted(integrands.tallies(), integral, goal, fs::temp_directory_path(), cpu.dispatcher(),
                                silent);
    const std::vector<UnweightedPoints::Point> points = unweighted.next(goal.events);
    // A builder uses the devices only if it expects many events.
    const auto labels_for = [&](std::size_t expected_events, bool uses_devices) {
        const std::vector<std::size_t> counts(setup.classes.size(), expected_events);
        const EventBuilder builder(setup, integrands.parts(), counts, machine().host(), machine().dispatcher());
        EXPECT_EQ(builder.uses_devices(), uses_devices);
        EventBuilder::Work work(builder, points, {1, ItemRandom::Purpose::labelling, 0});
        std::vector<Sweep> sweeps = work.take_sweeps();
        for (Sweep& sweep : sweeps) device().make_queue()->run_and_wait({&sweep});
        std::vector<std::array<int, 3>> labels;
        for (const Event& event : work.events(sweeps, 1)) {
            for (const Event::Particle& particle : event.particles)
                labels.push_back({particle.helicity, particle.colours[0], particle.colours[1]});
        }
        return labels;
    };
    const auto on_host = labels_for(goal.events, false);
    EXPECT_EQ(on_host.size(), 5 * goal.events);
    EXPECT_EQ(labels_for(1'000'000'000, true), on_host);
}

TEST_P(Backend, DecidesPointByPointAsTheCpuDoes) {
    const hemera::Setup setup = setup_of("u d~ > e+ ve g", machine().host());
    Machine narrow({.backend = "cpu", .threads = 1, .vector_width = 2});
    const Comparison result = compare(setup, {narrow.dispatcher(), narrow.host(), Precision::full},
                                      {machine().dispatcher(), machine().host(), Precision::full}, 3000, {}, silent);
    EXPECT_GT(result.accepted, 100);
    EXPECT_LT(result.passing, result.points);
    EXPECT_EQ(result.cut_flips + result.unweighting_flips, 0);
    EXPECT_LT(result.weight.percentile_99, 1e-10);
}

}  // namespace
}  // namespace hemera::testing
