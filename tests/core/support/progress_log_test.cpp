#include "core/support/progress_log.hpp"

#include <functional>
#include <vector>

#include <gtest/gtest.h>

namespace hemera {

namespace {

/// The lines of a job that reports once a second.
std::vector<std::string> log_of(int seconds, const std::function<double(double)>& fraction) {
    ProgressLog log;
    std::vector<std::string> lines;
    for (int now = 0; now < seconds; ++now) {
        if (std::string line = log.line("weighing", fraction(now), now); !line.empty()) lines.push_back(line);
    }
    return lines;
}

TEST(ProgressLog, AShortJobIsQuiet) {
    EXPECT_TRUE(log_of(10, [](double t) { return t / 10; }).empty());
}

TEST(ProgressLog, GivesTheRateAndTheTimeLeft) {
    const std::vector<std::string> lines = log_of(1200, [](double t) { return t / 1200; });
    ASSERT_EQ(lines.size(), 8U);
    EXPECT_EQ(lines[2], "Progress after 40 s: weighing, 3.3% done, 5.0% a minute, 19 min left");
}

TEST(ProgressLog, ADayTakesUnder300Lines) {
    const std::size_t lines = log_of(86400, [](double t) { return t / 86400; }).size();
    EXPECT_GT(lines, 280U);
    EXPECT_LT(lines, 300U);
}

TEST(ProgressLog, WorkFromAJournalIsNotInTheRate) {
    EXPECT_EQ(log_of(11, [](double t) { return t < 1 ? 0.001 : 0.5 + t / 1000; }).at(0),
              "Progress after 10 s: weighing, 51.0% done, 6.0% a minute, 8 min left");
}

TEST(ProgressLog, PromisesNoEndIfTheSizeIsUnknown) {
    EXPECT_EQ(log_of(11, [](double) { return 0; }).at(0), "Progress after 10 s: weighing");
}

}  // namespace

}  // namespace hemera
