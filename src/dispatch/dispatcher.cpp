#include "dispatch/dispatcher.hpp"

#include <atomic>

#include <tbb/global_control.h>
#include <tbb/info.h>
#include <tbb/parallel_pipeline.h>
#include <tbb/task_arena.h>

#include "support/interrupt.hpp"

namespace hemera {

struct Dispatcher::Pool {
    explicit Pool(std::size_t threads)
        : limit(tbb::global_control::max_allowed_parallelism, threads), arena(static_cast<int>(threads)) {}

    tbb::global_control limit;
    tbb::task_arena arena;
};

std::size_t available_cores() {
    return static_cast<std::size_t>(tbb::info::default_concurrency());
}

Dispatcher::Dispatcher(std::size_t threads) : threads_(threads), pool_(std::make_unique<Pool>(threads)) {}

Dispatcher::~Dispatcher() = default;

void Dispatcher::run(const std::function<Job()>& next_job) const {
    constexpr std::size_t items_in_flight_per_thread = 4;
    std::atomic<bool> finished = false;
    const auto start = [&](tbb::flow_control& flow) {
        throw_if_interrupted();
        Job job = finished ? Job() : next_job();
        if (!job) flow.stop();
        return job;
    };
    const auto work = [&](const Job& job) { return finished ? Delivery() : job(); };
    const auto deliver = [&](const Delivery& delivery) {
        if (!finished && !delivery()) finished = true;
    };
    pool_->arena.execute([&] {
        tbb::parallel_pipeline(items_in_flight_per_thread * threads_,
                               tbb::make_filter<void, Job>(tbb::filter_mode::serial_in_order, start) &
                                   tbb::make_filter<Job, Delivery>(tbb::filter_mode::parallel, work) &
                                   tbb::make_filter<Delivery, void>(tbb::filter_mode::serial_in_order, deliver));
    });
}

}  // namespace hemera
