#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <utility>

namespace hemera {

/// The cores that this process may use.
std::size_t available_cores();

/// Hands numbered work items to idle threads. Results are taken in item order, so they do not depend on the number of
/// threads, and only a few wait at any time. While it lives, its thread count also bounds the compilation of kernels.
class Dispatcher {
  public:
    explicit Dispatcher(std::size_t threads);
    ~Dispatcher();
    Dispatcher(const Dispatcher&) = delete;
    Dispatcher& operator=(const Dispatcher&) = delete;

    std::size_t threads() const { return threads_; }

    /// next() gives an optional item, work(item) its result, and take(result) says whether to go on.
    /// Only `work` runs on several items at once.
    template <class Next, class Work, class Take>
    void stream(Next next, Work work, Take take) const {
        run([&]() -> Job {
            auto item = next();
            if (!item) return {};
            return [&, item = std::move(*item)]() -> Delivery {
                return [&, result = work(item)]() mutable { return take(std::move(result)); };
            };
        });
    }

    /// take(work(i)) for each i below `count`.
    template <class Work, class Take>
    void for_each(std::size_t count, Work work, Take take) const {
        std::size_t started = 0;
        stream([&] { return started < count ? std::optional(started++) : std::nullopt; }, work,
               [&](auto result) {
                   take(std::move(result));
                   return true;
               });
    }

  private:
    using Delivery = std::function<bool()>;
    using Job = std::function<Delivery()>;
    struct Pool;

    void run(const std::function<Job()>& next_job) const;

    std::size_t threads_;
    std::unique_ptr<Pool> pool_;
};

}  // namespace hemera
