// Tests the reconstruction of events from memory, through the public headers and the shared library alone.
#include "hemera/reconstruction.hpp"

#include <array>
#include <atomic>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <future>

#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

#include "hemera/job.hpp"

namespace {

using hemera::PulseReconstruction;
using hemera::TrackReconstruction;

constexpr std::array plane_radii{30.0, 60.0, 100.0, 150.0};

/// Four planes that face along x, in a field of 2 T. Each is one chip on a link of board 7.
hemera::ReconstructionOptions telescope() {
    const std::string folder = testing::UnitTest::GetInstance()->current_test_info()->name();
    std::filesystem::create_directory(folder);
    std::ofstream modules(folder + "/modules.csv");
    std::ofstream cabling(folder + "/cabling.csv");
    modules << "layer,x,y,z,ux,uy,uz,vx,vy,vz,wx,wy,wz\n";
    cabling << "board,link,chip_in_link,module,chip_in_module\n";
    for (std::size_t i = 0; i < plane_radii.size(); ++i) {
        modules << i << ',' << plane_radii[i] << ",0,0,0,1,0,0,0,1,1,0,0\n";
        cabling << "7," << i << ",0," << i << ",0\n";
    }
    return {{{"conditions", folder},
             {"length_unit", "mm"},
             {"field", "2"},
             {"modules", "{rows = 512, columns = 1024, pitch_u = 0.05, pitch_v = 0.1, thickness = 0.2}"},
             {"layers", "{radiation_lengths = 0.005, least_cluster_charge = 1000}"},
             {"search", "{min_pt = 0.8, beam_length = 10}"},
             {"calibration", "{gain = {offset = 100}, pedestal = {offset = 3}}"},
             {"readout",
              "{link = [0, 5], chip = [6, 6], adc = [7, 12], address = [13, 31], chip_rows = 512, chip_columns = 1024, "
              "chips = [{}], addresses = [{row = {bits = [23, 31]}, column = {bits = [13, 22]}}]}"}},
            {"cpu", 2}};
}

/// The hits of a positive particle that starts from the origin along x, with cot(theta) = 0.1. The outermost is first.
struct HelixHits {
    explicit HelixHits(double pt) {
        const double radius = pt / (0.299792458e-3 * 2);
        for (std::size_t i = plane_radii.size(); i-- > 0;) {
            const double angle = std::asin(plane_radii[i] / radius);
            module.push_back(static_cast<double>(i));
            u.push_back(radius * (std::cos(angle) - 1));
            v.push_back(0.1 * radius * angle);
        }
    }

    TrackReconstruction::Event event() const { return {.columns = {{"module", module}, {"u", u}, {"v", v}}}; }

    /// One board, with a header, a pixel for each hit, and a trailer.
    std::vector<std::uint32_t> words() const {
        std::vector<std::uint32_t> words{1, 7, 32, 0, 0};
        for (std::size_t i = 0; i < module.size(); ++i) {
            words.push_back(static_cast<std::uint32_t>(u[i] / 0.05 + 256) << 23 |
                            static_cast<std::uint32_t>(v[i] / 0.1 + 512) << 13 | 40 << 7 |
                            static_cast<std::uint32_t>(module[i]));
        }
        words.insert(words.end(), {0, 0});
        return words;
    }

    std::vector<double> module, u, v;
};

template <class Reconstruction, class Input>
std::future<typename Reconstruction::Result> submitted(const Reconstruction& reconstruction, const Input& input) {
    const auto promise = std::make_shared<std::promise<typename Reconstruction::Result>>();
    reconstruction.submit(input, [promise](auto result, const std::exception_ptr& failure) {
        failure ? promise->set_exception(failure) : promise->set_value(std::move(result));
    });
    return promise->get_future();
}

template <class Result>
void expect_refusal(std::future<Result> result, std::string_view words) {
    try {
        result.get();
        ADD_FAILURE() << "nothing was thrown for " << words;
    } catch (const std::invalid_argument& error) {
        EXPECT_NE(std::string_view(error.what()).find(words), std::string_view::npos) << error.what();
    }
}

TEST(TrackReconstruction, GivesEachOfManyThreadsItsOwnHelices) {
    const TrackReconstruction tracker("", telescope());
    std::vector<std::jthread> threads;
    while (threads.size() < 4) {
        threads.emplace_back([&, pt = 1.5 + static_cast<double>(threads.size())] {
            const HelixHits hits(pt);
            std::vector<std::future<TrackReconstruction::Result>> results;
            while (results.size() < 20) results.push_back(submitted(tracker, hits.event()));
            for (auto& each : results) {
                const TrackReconstruction::Result result = each.get();
                ASSERT_EQ(result.hits_of_tracks, (std::vector<std::vector<std::size_t>>{{3, 2, 1, 0}}));
                EXPECT_NEAR(result.tracks.at("pt")[0] / pt, 1, 1e-4);
                EXPECT_NEAR(result.tracks.at("cot_theta")[0], 0.1, 1e-5);
                EXPECT_EQ(result.tracks.at("charge")[0], 1);
                EXPECT_TRUE(result.hits.empty());
            }
        });
    }
}

TEST(TrackReconstruction, TakesRawBytesAsAJobTakesTheirFile) {
    const hemera::ReconstructionOptions options = telescope();
    const std::vector<std::uint32_t> words = HelixHits(2).words();
    const TrackReconstruction::Event event{.raw = std::as_bytes(std::span(words)), .keeps_hits = true};
    const TrackReconstruction::Result result = submitted(TrackReconstruction("", options), event).get();
    ASSERT_EQ(result.counts.at("tracks"), 1);
    EXPECT_NEAR(result.tracks.at("pt")[0], 2, 0.1);
    for (std::size_t i = 0; i < plane_radii.size(); ++i)
        EXPECT_NEAR(result.hits.at("x").at(result.hits_of_tracks[0].at(i)), plane_radii[i], 1e-9);

    std::ofstream("helix.raw").write(reinterpret_cast<const char*>(words.data()), std::ssize(event.raw));
    std::promise<std::string> json;
    const std::jthread running =
        hemera::submit({hemera::Job::Command::tracks, "", "helix.raw", "helix.csv", options.settings, options.hardware},
                       [&](const std::string& text, const auto&) { json.set_value(text); });
    const nlohmann::json totals = nlohmann::json::parse(json.get_future().get());
    for (const auto& [name, count] : result.counts) EXPECT_EQ(totals.at(name), count) << name;
}

TEST(TrackReconstruction, RefusesBadEventsAndGoesOn) {
    EXPECT_THROW(TrackReconstruction("absent.toml"), std::invalid_argument);
    const TrackReconstruction tracker("", telescope());
    using Event = TrackReconstruction::Event;
    const HelixHits hits(2);
    std::vector<std::uint32_t> words = hits.words();
    words.push_back(0);
    const std::span bytes = std::as_bytes(std::span(words));
    expect_refusal(submitted(tracker, Event{.raw = bytes}), "exactly one event");
    expect_refusal(submitted(tracker, Event{.raw = bytes.first(21)}), "ends inside the event");
    expect_refusal(submitted(tracker, Event{}), "either raw bytes or columns");
    const std::vector<double> not_finite(4, NAN);
    for (const auto& [name, values, message] : {std::tuple("u", std::span(hits.u).first(3), "'u' has 3 entries"),
                                                {"v", std::span(not_finite), "finite"},
                                                {"hit_id", std::span(hits.module), "named by their rows"}}) {
        Event event = hits.event();
        event.columns[name] = values;
        expect_refusal(submitted(tracker, event), message);
    }
    EXPECT_EQ(submitted(tracker, Event{.columns = {{"module", {}}, {"u", {}}, {"v", {}}}}).get().counts.at("hits"), 0);
    EXPECT_EQ(submitted(tracker, hits.event()).get().counts.at("tracks"), 1);
}

hemera::ReconstructionOptions two_crossings(const char* backend = "cpu") {
    return {{{"samples", "4"},
             {"crossings", "[-1, 0]"},
             {"first_sample", "1"},
             {"pulse.template", "[1, 0.5, 0.1]"},
             {"noise.rms", "1"},
             {"out_of_time", "true"}},
            {backend, 2}};
}

TEST(PulseReconstruction, TellsTwoPulsesApartOnEveryBackEnd) {
    std::vector<double> samples;
    for (int late = 0; late < 5000; ++late) samples.insert(samples.end(), {10, 5.0 + late, 1 + 0.5 * late, 0.1 * late});
    samples[2] = NAN;
    for (const char* backend : {"cpu", "opencl"}) {
        const PulseReconstruction calorimeter("", two_crossings(backend));
        std::vector<std::future<PulseReconstruction::Result>> results;
        for (const std::size_t count : {5000, 0, 2, 70, 1})
            results.push_back(
                submitted(calorimeter, PulseReconstruction::Waveforms{std::span(samples).first(4 * count)}));
        for (auto each = results.begin(); const std::size_t count : {5000, 0, 2, 70, 1}) {
            const auto [columns, statuses] = each++->get();
            ASSERT_EQ(statuses.size(), count);
            ASSERT_EQ(columns.size(), 3);
            EXPECT_TRUE(count == 0 || (statuses[0] == "bad_input" && std::isnan(columns.at("amplitude")[0])));
            for (std::size_t i = 1; i < count; ++i) {
                ASSERT_EQ(statuses[i], "ok");
                ASSERT_NEAR(columns.at("amplitude")[i], static_cast<double>(i), 1e-9);
                ASSERT_NEAR(columns.at("amplitude_m1")[i], 10, 1e-9);
            }
        }
    }
}

TEST(PulseReconstruction, RefusesPartsOfWaveformsAndAnswersAllCallsBeforeItEnds) {
    using Waveforms = PulseReconstruction::Waveforms;
    const std::vector<double> samples{10, 25, 11, 2};
    std::atomic<int> answers = 0;
    {
        const PulseReconstruction calorimeter("", two_crossings());
        expect_refusal(submitted(calorimeter, Waveforms{std::span(samples).first(3)}), "whole waveforms");
        expect_refusal(submitted(calorimeter, Waveforms{.samples = samples, .gains = samples}), "4 gains");
        expect_refusal(submitted(calorimeter, Waveforms{.samples = samples, .channels = samples}), "4 channels");
        for (int i = 0; i < 300; ++i)
            calorimeter.submit({samples}, [&](const auto&, const auto& failure) { answers += failure ? 0 : 1; });
    }
    EXPECT_EQ(answers, 300);
}

}  // namespace
