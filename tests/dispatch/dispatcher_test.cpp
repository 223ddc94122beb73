#include "dispatch/dispatcher.hpp"

#include <numeric>
#include <thread>

#include <gtest/gtest.h>

namespace hemera {
namespace {

TEST(Dispatcher, DeliversInOrderWhicheverFinishesFirst) {
    std::vector<std::size_t> taken;
    const auto work = [](std::size_t item) {
        std::this_thread::sleep_for(std::chrono::microseconds(item % 7 == 0 ? 2000 : 0));
        return item;
    };
    Dispatcher(4).for_each(50, work, [&](std::size_t item) { taken.push_back(item); });
    std::vector<std::size_t> expected(50);
    std::iota(expected.begin(), expected.end(), 0);
    EXPECT_EQ(taken, expected);
}

TEST(Dispatcher, StopsWhenToldWithFewItemsStarted) {
    int started = 0;
    int last = -1;
    Dispatcher(2).stream([&] { return std::optional(started++); }, [](int item) { return item; },
                         [&](int item) { return (last = item) < 20; });
    EXPECT_EQ(last, 20);
    EXPECT_LE(started, 21 + 8);
}

TEST(Dispatcher, PassesOnAWorkersError) {
    const auto work = [](std::size_t item) { return item == 5 ? throw std::domain_error("five") : item; };
    EXPECT_THROW(Dispatcher(2).for_each(100, work, [](std::size_t) {}), std::domain_error);
}

}  // namespace
}  // namespace hemera
