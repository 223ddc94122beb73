#include "core/support/thread_team.hpp"

#include <atomic>
#include <chrono>
#include <mutex>
#include <thread>

#include <gtest/gtest.h>

namespace hemera {
namespace {

TEST(ThreadTeam, ACallerThatHoldsALockGoesOnWhileTheWholeTeamWaitsForIt) {
    using namespace std::chrono_literals;
    const ThreadTeam team(2);
    std::timed_mutex mutex;
    std::atomic<int> waiting = 0;
    std::atomic<int> given_up = 0;
    std::unique_lock held(mutex);
    std::jthread other([&] {
        team.for_each(2, [&](std::size_t) {
            ++waiting;
            if (!std::unique_lock(mutex, 60s)) ++given_up;
        });
    });
    // With a single core, the team has no second thread to wait for.
    for (int turn = 0; turn < 1000 && waiting < 2; ++turn) std::this_thread::sleep_for(1ms);
    std::atomic<int> done = 0;
    team.for_each(5, [&](std::size_t) { ++done; });
    held.unlock();
    other.join();
    EXPECT_EQ(done, 5);
    EXPECT_EQ(given_up, 0);
}

}  // namespace
}  // namespace hemera
