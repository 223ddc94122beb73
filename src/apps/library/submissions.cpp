#include "apps/library/submissions.hpp"

#include <algorithm>

#include "core/support/memory.hpp"
#include "core/support/text.hpp"

namespace hemera {

namespace {

/// With three lanes, a GPU can compute one batch and copy another while the host prepares the third.
constexpr std::size_t lanes_of_a_gpu = 3;
constexpr std::size_t most_calls_in_gpu_batch = 256;

struct RunningCall {
    std::unique_ptr<Submission> call;
    std::vector<Sweep> sweeps{};
    std::exception_ptr failure{};
};

template <class Action>
std::exception_ptr failure_of(const Action& action) {
    try {
        explaining_lack_of_memory(action);
    } catch (...) {
        return std::current_exception();
    }
    return nullptr;
}

void run_together(std::vector<RunningCall>& batch, Device& device, std::unique_ptr<Queue>& queue) {
    for (RunningCall& each : batch) each.failure = failure_of([&] { each.sweeps = each.call->prepare(); });
    const std::exception_ptr failure = failure_of([&] {
        Sweeps all;
        for (RunningCall& each : batch) {
            for (Sweep& sweep : each.sweeps) all.push_back(&sweep);
        }
        if (!queue) queue = device.make_queue();
        if (!all.empty()) queue->run_and_wait(all);
    });
    // Destroying the queue waits until the device no longer uses the sweeps.
    if (failure) queue.reset();
    for (RunningCall& each : batch) {
        if (!each.failure) each.failure = failure ? failure : failure_of([&] { each.call->finish(each.sweeps); });
        each.call->reply(each.failure);
    }
}

}  // namespace

std::vector<Override> overrides_of(const std::vector<std::pair<std::string, std::string>>& settings) {
    std::vector<Override> overrides;
    overrides.reserve(settings.size());
    for (const auto& [key, value] : settings) overrides.push_back({key, value, "the setting " + excerpt(key)});
    return overrides;
}

std::vector<SubmissionQueue::Lane> SubmissionQueue::lanes_of(const Dispatcher& dispatcher) {
    std::vector<Lane> lanes;
    for (Device* device : dispatcher.devices()) {
        const std::size_t count = device->compute_units() > 0 ? lanes_of_a_gpu : dispatcher.threads();
        for (std::size_t i = 0; i < count; ++i) lanes.push_back({device});
    }
    return lanes;
}

SubmissionQueue::SubmissionQueue(const Dispatcher& dispatcher) : idle_(lanes_of(dispatcher)), threads_(idle_.size()) {
    threads_.start_all_threads();
}

/// The lock is held until the call is queued, so the thread finds it. If either step throws, no reply follows.
void SubmissionQueue::add(std::unique_ptr<Submission> call) {
    const std::scoped_lock lock(mutex_);
    threads_.add([this] { serve(); });
    waiting_.push_back(std::move(call));
}

void SubmissionQueue::serve() {
    std::unique_lock lock(mutex_);
    if (waiting_.empty()) return;
    // GPUs are served first. Of the cores' lanes the last one used comes first, since its memory is still in the cache.
    const auto is_gpu = [](const Lane& lane) { return lane.device->compute_units() > 0; };
    if (const auto gpu = std::ranges::find_if(idle_, is_gpu); gpu != idle_.end()) std::swap(*gpu, idle_.back());
    Lane lane = std::move(idle_.back());
    idle_.pop_back();
    std::vector<RunningCall> batch;
    for (; !waiting_.empty() && batch.size() < (is_gpu(lane) ? most_calls_in_gpu_batch : 1); waiting_.pop_front())
        batch.push_back({std::move(waiting_.front())});
    lock.unlock();
    run_together(batch, *lane.device, lane.queue);
    batch.clear();
    lock.lock();
    idle_.push_back(std::move(lane));
}

}  // namespace hemera
