#include "core/support/thread_team.hpp"

#include <algorithm>
#include <atomic>

#include <tbb/info.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include "core/support/interrupt.hpp"

namespace hemera {

struct ThreadTeam::Arena : tbb::task_arena {
    using task_arena::task_arena;

    std::atomic<bool> is_busy = false;
};

ThreadTeam::ThreadTeam(std::size_t threads) {
    const int cores = tbb::info::default_concurrency();
    const int wanted = threads == 0 ? cores : std::min(cores, static_cast<int>(threads));
    if (wanted > 1) arena_ = std::make_shared<Arena>(wanted);
}

void ThreadTeam::for_ranges(std::size_t count, const std::function<void(std::size_t, std::size_t)>& work) const {
    if (count == 0) return;
    // A caller cannot enter a full arena, whose threads may all be waiting for a lock that the caller holds.
    if (!arena_ || count == 1 || arena_->is_busy.exchange(true)) return work(0, count);
    const std::unique_ptr<Arena, void (*)(Arena*)> release(arena_.get(), [](Arena* arena) { arena->is_busy = false; });
    const auto in_range = [&, check = InterruptScope::current()](const tbb::blocked_range<std::size_t>& range) {
        const InterruptScope scope(check);
        work(range.begin(), range.end());
    };
    arena_->execute([&] { tbb::parallel_for(tbb::blocked_range<std::size_t>(0, count), in_range); });
}

void ThreadTeam::for_each(std::size_t count, const std::function<void(std::size_t)>& work) const {
    for_ranges(count, [&](std::size_t first, std::size_t end) {
        for (std::size_t i = first; i < end; ++i) {
            throw_if_interrupted();
            work(i);
        }
    });
}

}  // namespace hemera
