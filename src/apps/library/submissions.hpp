// Takes calls from any thread, and runs their sweeps in the background on the devices of a machine.
#pragma once

#include <deque>
#include <mutex>

#include "core/support/thread_pool.hpp"
#include "io/toml/entry.hpp"
#include "runtime/machine/machine.hpp"

namespace hemera {

/// Turns the settings of the public interface into the overrides of a card.
std::vector<Override> overrides_of(const std::vector<std::pair<std::string, std::string>>& settings);

/// One call. If prepare() or the device fails, finish() is left out and reply() gets the exception.
class Submission {
  public:
    virtual ~Submission() = default;
    virtual std::vector<Sweep> prepare() = 0;
    virtual void finish(std::span<Sweep> done) = 0;
    /// This is called exactly once, and must not throw.
    virtual void reply(std::exception_ptr failure) = 0;
};

/// A core takes one call at a time. A queue of a GPU takes many of those that wait, so that they share their launches.
class SubmissionQueue {
  public:
    /// The dispatcher's devices must outlive this object, whose destructor waits for all replies.
    explicit SubmissionQueue(const Dispatcher& dispatcher);

    void add(std::unique_ptr<Submission> call);

  private:
    struct Lane {
        Device* device;
        std::unique_ptr<Queue> queue{};
    };

    static std::vector<Lane> lanes_of(const Dispatcher& dispatcher);
    void serve();

    std::mutex mutex_;
    std::deque<std::unique_ptr<Submission>> waiting_;
    /// There are as many lanes as threads, so a thread always finds an idle one.
    std::vector<Lane> idle_;
    ThreadPool threads_;
};

}  // namespace hemera
