// Runs parallel loops on oneTBB's threads. For work in the background, see thread_pool.hpp.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>

namespace hemera {

/// Runs loops on a limited number of threads. The limit does not affect other users of oneTBB in the same program.
/// Copies of a team share its threads.
class ThreadTeam {
  public:
    /// The team has at most one thread for each core. With `threads` = 0 it uses all cores.
    explicit ThreadTeam(std::size_t threads = 0);

    /// Divides the indices below `count` into ranges, calls work(first, end) for each in parallel, and waits for all.
    /// The calling thread takes part, and may safely hold a lock. While the team is busy with one loop, the caller of
    /// another does it alone.
    void for_ranges(std::size_t count, const std::function<void(std::size_t, std::size_t)>& work) const;
    /// Calls work(i) in parallel for each i below `count`, and waits for all. It checks for an interrupt before each
    /// call.
    void for_each(std::size_t count, const std::function<void(std::size_t)>& work) const;

  private:
    struct Arena;

    /// The arena is null if the team has a single thread.
    std::shared_ptr<Arena> arena_;
};

}  // namespace hemera
