// Tests the C++ interface through the public headers and the shared library alone.
#include <cmath>
#include <filesystem>
#include <fstream>
#include <future>
#include <latch>

#include <gtest/gtest.h>
#include <nlohmann/json.hpp>
#include <tbb/global_control.h>

#include "hemera/job.hpp"
#include "hemera/process.hpp"

namespace {

using hemera::Job;
using hemera::Process;

/// Gives the momenta of events g g > t t~ at 1 TeV, with evenly spread scattering angles.
std::vector<double> top_pairs(std::size_t count, double mass = 173) {
    std::vector<double> momenta;
    const double p = std::sqrt(500.0 * 500 - mass * mass);
    for (std::size_t i = 0; i < count; ++i) {
        const double angle = 3.0 * static_cast<double>(i + 1) / static_cast<double>(count + 1);
        const double x = p * std::sin(angle);
        const double z = p * std::cos(angle);
        momenta.insert(momenta.end(), {500, 0, 0, 500, 500, 0, 0, -500, 500, x, 0, z, 500, -x, 0, -z});
    }
    return momenta;
}

/// |M|^2 of g g > t t~, from Ellis, Stirling and Webber, QCD and Collider Physics, table 10.2.
double closed_form(const double* event, double mass, double alpha_s) {
    const double tau = (event[8] - event[11]) / 1000;
    const double product = tau * (1 - tau);
    const double rho = 4 * mass * mass / 1e6;
    return std::pow(4 * M_PI * alpha_s, 2) * (1 / (6 * product) - 3.0 / 8) *
           (1 - 2 * product + rho - rho * rho / (4 * product));
}

void expect_closed_form(const std::vector<double>& momenta, const std::vector<double>& values, double mass = 173,
                        double alpha_s = 0.118) {
    ASSERT_EQ(values.size() * 16, momenta.size());
    for (std::size_t i = 0; i < values.size(); ++i)
        ASSERT_NEAR(values[i] / closed_form(&momenta[16 * i], mass, alpha_s), 1, 1e-11);
}

TEST(Process, ServesManyThreadsAtOnceOnEveryBackEnd) {
    for (const char* backend : {"cpu", "opencl"}) {
        const Process process("g g > t t~", {.hardware = {backend, 2}});
        std::latch start(8);
        std::vector<std::jthread> threads;
        while (threads.size() < 8) {
            threads.emplace_back([&, count = 1 + 700 * threads.size()] {
                const std::vector<double> momenta = top_pairs(count);
                start.arrive_and_wait();
                for (int i = 0; i < 10; ++i) expect_closed_form(momenta, process.evaluate({momenta}));
            });
        }
    }
}

TEST(Process, CallsBackWithTheParametersThatHeldAtSubmission) {
    const std::vector<double> usual = top_pairs(5000);
    const std::vector<double> heavy = top_pairs(5000, 200);
    std::vector<std::vector<double>> results(3);
    std::exception_ptr failure;
    {
        Process process("g g > t t~");
        std::latch all_submitted(1);
        process.submit({usual}, [&](const auto&, const auto&) { all_submitted.wait(); });
        process.submit({usual}, [&](auto values, const auto&) { results[0] = std::move(values); });
        process.set_parameters({{"MT", 200}, {"aS", 0.1}});
        process.submit({heavy}, [&](auto values, const auto&) { results[1] = std::move(values); });
        process.submit({usual},
                       [&](auto values, const auto& thrown) { results[2] = std::move(values), failure = thrown; });
        all_submitted.count_down();
    }
    expect_closed_form(usual, results[0]);
    expect_closed_form(heavy, results[1], 200, 0.1);
    EXPECT_TRUE(results[2].empty());
    ASSERT_TRUE(failure);
    EXPECT_THROW(std::rethrow_exception(failure), std::invalid_argument);
}

TEST(Process, RefusesSizesThatDoNotFit) {
    const Process process("g g > t t~");
    const std::vector<double> momenta = top_pairs(2);
    EXPECT_THROW(process.evaluate({std::span(momenta).first(17)}), std::invalid_argument);
    EXPECT_THROW(process.evaluate({momenta, std::vector{21, 21, 6}}), std::invalid_argument);
    EXPECT_THROW(process.evaluate({momenta, {}, std::vector{0.1}}), std::invalid_argument);
    EXPECT_TRUE(process.evaluate({}).empty());
}

TEST(Process, LeavesTheLimitOfOneTbbAlone) {
    const auto limit = [] { return tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism); };
    const std::size_t before = limit();
    const Process process("g g > t t~", {.hardware = {"cpu", 1}});
    EXPECT_EQ(limit(), before);
}

TEST(Jobs, FitPulsesWithoutBlocking) {
    std::ofstream("two_pulses.csv") << "s0,s1,s2,s3\n10,25,11,2\n";
    const Job job{Job::Command::pulses,
                  "",
                  "two_pulses.csv",
                  "two_amplitudes.csv",
                  {{"samples", "4"},
                   {"crossings", "[-1, 0]"},
                   {"first_sample", "1"},
                   {"pulse.template", "[1, 0.5, 0.1]"},
                   {"noise.rms", "1"}}};
    std::promise<std::string> json;
    const std::jthread running =
        hemera::submit(job, [&](const std::string& text, const auto&) { json.set_value(text); });
    EXPECT_EQ(nlohmann::json::parse(json.get_future().get()).at("statuses").at("ok"), 1);
    std::ifstream table("two_amplitudes.csv");
    std::string row;
    std::getline(std::getline(table, row), row);
    EXPECT_NEAR(std::stod(row.substr(row.find(',') + 1)), 20, 1e-12);
}

TEST(Jobs, RunSideBySideAndStopOneByOne) {
    std::promise<void> has_begun;
    std::once_flag once;
    std::exception_ptr stopped;
    Job endless{Job::Command::generate, "g g > t t~ g g", "", "endless.lhe", {{"events", "1e9"}}};
    endless.on_progress = [&](std::string_view stage, double) {
        if (stage == "adapting") std::call_once(once, [&] { has_begun.set_value(); });
    };
    std::jthread running = hemera::submit(endless, [&](const std::string&, const auto& thrown) { stopped = thrown; });
    has_begun.get_future().wait();

    const Job quick{Job::Command::generate,
                    "e+ e- > mu+ mu- / z",
                    "",
                    "",
                    {{"events", "0"}, {"collider.sqrt_s", "10"}, {"cuts", "{}"}}};
    std::future<std::string> beside = std::async(std::launch::async, [&] { return hemera::run(quick); });
    running.request_stop();
    running.join();
    ASSERT_TRUE(stopped);
    EXPECT_THROW(std::rethrow_exception(stopped), std::runtime_error);
    EXPECT_FALSE(std::filesystem::exists("endless.lhe"));

    const std::string json = beside.get();
    EXPECT_EQ(json, hemera::run(quick));
    const double point_like = 4 * M_PI / (3 * 132.507 * 132.507 * 100) * 3.8937966e8;
    EXPECT_NEAR(nlohmann::json::parse(json).at("sigma_pb").get<double>() / point_like, 1, 2e-3);
    EXPECT_THROW(hemera::run({Job::Command::generate, "g g > nothing"}), std::invalid_argument);
}

}  // namespace
