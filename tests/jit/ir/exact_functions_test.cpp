#include "jit/ir/exact_functions.hpp"

#include <cmath>
#include <limits>
#include <numbers>

#include <gtest/gtest.h>

namespace hemera::jit {
namespace {

constexpr double few_last_places = 4 * std::numeric_limits<double>::epsilon();

TEST(ExactFunctions, LogarithmIsTheLibrarysOverItsWholeRange) {
    for (int step = -6200; step <= 6200; ++step) {
        for (const double x : {std::exp2(step / 100.0), 1 + step * 1e-9})
            EXPECT_NEAR(exact_log(x).constant(), std::log(x), few_last_places * std::abs(std::log(x))) << x;
    }
}

TEST(ExactFunctions, AnglesAreTheLibrarysAllRoundTheCircle) {
    for (int step = -3141; step <= 3141; ++step) {
        for (const double angle : {step * 1e-3, step * 1e-14}) {
            const double x = 7 * std::cos(angle);
            const double y = 7 * std::sin(angle);
            EXPECT_NEAR(exact_atan2(y, x).constant(), std::atan2(y, x), few_last_places * std::abs(angle)) << angle;
        }
    }
    EXPECT_EQ(exact_atan2(0, 0).constant(), 0);
    EXPECT_EQ(exact_atan2(-0.0, -1).constant(), std::numbers::pi);
}

TEST(ExactFunctions, InverseHyperbolicSineIsTheLibrarys) {
    for (int step = -1000; step <= 1000; ++step) {
        const double eta = step / 100.0;
        EXPECT_NEAR(exact_asinh(std::sinh(eta)).constant(), eta, few_last_places * (1 + std::abs(eta)));
    }
}

}  // namespace
}  // namespace hemera::jit
