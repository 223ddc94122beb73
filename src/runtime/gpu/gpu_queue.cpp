// Runs sweeps on a GPU without ever blocking the thread that asks for them.

#include <algorithm>
#include <deque>
#include <optional>
#include <utility>

#include "runtime/gpu/gpu_batch.hpp"
#include "runtime/gpu/join_limit.hpp"
#include "runtime/gpu/list_batch.hpp"
#include "runtime/gpu/signal.hpp"

namespace hemera::gpu {

/// The queue works in submissions. Each is a series of commands on its stream, followed by a callback that wakes the
/// caller. A first submission computes batches and brings back their sums. A second fetches the kept rows, whose number
/// only the first can tell. A plan on lists takes one submission for each of its legs (list_batch.hpp).
class GpuQueue : public Queue {
  public:
    explicit GpuQueue(GpuDevice& device) : device_(device), stream_(device.driver_->make_stream()) {}

    ~GpuQueue() override {
        signal_->cancel();
        stream_.reset();
        progress_->finished = progress_->begun.load();
        release();
    }

    void start(const Sweeps& sweeps) override {
        for (const Sweeps& group : start_by_recipe(sweeps)) waiting_.insert(waiting_.end(), group.begin(), group.end());
    }

    bool advance(const std::function<void()>& wake) override {
        signal_->throw_if_failed();
        if (lists_ && lists_->outcome() == ListBatch::Outcome::open) return submit_leg(*lists_, wake);
        if (lists_) settle(*lists_);
        if (!batches_.empty() && !std::exchange(rows_requested_, true) && request_rows()) return submit(wake);
        for (const GpuBatch& batch : batches_) batch.deliver();
        release();
        if (waiting_.empty()) return true;
        if (waiting_[0]->recipe->plan) return begin_lists(wake);

        rows_requested_ = false;
        if (!reserve_first(wake)) return false;
        ++progress_->begun;
        do {
            batches_.back().enqueue(*stream_);
        } while (!waiting_.empty() && reserve_further());
        return submit(wake);
    }

  private:
    /// Ends a submission, and has `wake` called when it has finished. Returns false, which advance() passes on.
    bool submit(const std::function<void()>& wake) {
        device_.count_submission(1);
        signal_->expect(wake, Signal::Sender::driver);
        try {
            stream_->notify([&device = device_, signal = signal_, progress = progress_](const std::string& failure) {
                ++progress->finished;
                device.count_submission(-1);
                signal->give(failure);
            });
        } catch (...) {
            device_.count_submission(-1);
            signal_->expect({}, Signal::Sender::nobody);
            throw;
        }
        return false;
    }

    /// Has `wake` called when another queue frees its memory, and returns false. The caller holds `allocating_`.
    bool wait_for_memory(const std::function<void()>& wake) {
        signal_->expect(wake, Signal::Sender::other_queue);
        device_.waiting_for_memory_.emplace_back([signal = signal_] { signal->give(""); });
        return false;
    }

    /// Returns the first waiting sweeps of a plan, as many as are likely to fit.
    Sweeps next_list_sweeps() const {
        const Recipe* const recipe = waiting_[0]->recipe;
        const std::size_t most =
            needs_all_memory_ ? 1 : std::min(join_limit_.sweeps(), recipe->sweeps_per_launch.value_or(waiting_.size()));
        const std::size_t most_input_bytes = std::min(device_.most_batch_bytes(), recipe->most_list_bytes);
        Sweeps sweeps;
        for (std::size_t bytes = 0; Sweep* sweep : waiting_) {
            for (const ListValues& input : sweep->inputs)
                bytes += (1 + input.size()) * input[0].size() * sizeof(double);
            if (!sweeps.empty() && (sweep->recipe != recipe || sweeps.size() >= most || bytes > most_input_bytes))
                break;
            sweeps.push_back(sweep);
        }
        return sweeps;
    }

    bool begin_lists(const std::function<void()>& wake) {
        std::unique_lock lock(device_.allocating_);
        if (device_.is_memory_claimed_ || (needs_all_memory_ && device_.queues_with_memory_ > 0))
            return wait_for_memory(wake);
        ListBatch& batch = lists_.emplace(device_, next_list_sweeps(), *stream_, progress_);
        device_.is_memory_claimed_ = std::exchange(needs_all_memory_, false);
        ++device_.queues_with_memory_;
        has_all_memory_ = device_.is_memory_claimed_;
        lock.unlock();
        return submit_leg(batch, wake);
    }

    bool submit_leg(ListBatch& batch, const std::function<void()>& wake) {
        ++progress_->begun;
        batch.enqueue();
        return submit(wake);
    }

    /// Delivers a batch that has ended, or leaves its sweeps waiting for another try.
    void settle(const ListBatch& batch) {
        const std::size_t count = batch.sweeps().size();
        const bool lacks_memory = batch.outcome() == ListBatch::Outcome::out_of_memory;
        if (lacks_memory) join_limit_.note_shortage(batch.peak_bytes());
        if (batch.outcome() == ListBatch::Outcome::complete) {
            join_limit_.note_success(count, batch.peak_bytes(), batch.sweeps()[0]->recipe->most_list_bytes);
        } else if (count > 1) {
            return join_limit_.halve(count);
        } else if (lacks_memory && !has_all_memory_) {
            needs_all_memory_ = true;
            return;
        }
        batch.deliver();
        waiting_.erase(waiting_.begin(), waiting_.begin() + std::ssize(batch.sweeps()));
    }

    /// Takes the memory for the first batch of a submission, and shrinks the batch until it fits. If not even one sweep
    /// fits, this returns false, and `wake` is called when another queue frees its memory.
    bool reserve_first(const std::function<void()>& wake) {
        const std::scoped_lock lock(device_.allocating_);
        if (device_.is_memory_claimed_) return wait_for_memory(wake);
        while (batches_.empty()) {
            const Sweeps sweeps = next_sweeps();
            try {
                reserve(sweeps);
            } catch (const OutOfMemory&) {
                if (sweeps.size() > 1) {
                    device_.batch_bytes_ = GpuBatch::bytes_of(sweeps) / 2;
                    continue;
                }
                if (device_.queues_with_memory_ == 0) throw;
                return wait_for_memory(wake);
            }
        }
        ++device_.queues_with_memory_;
        device_.batch_bytes_ = std::min(device_.most_batch_bytes(), device_.batch_bytes_ + device_.batch_bytes_ / 64);
        return true;
    }

    /// Adds another batch to the submission if the submission is still small and the memory allows it. No batch follows
    /// an audited one (see batch_audit.hpp), because a passed audit may spare the later batches theirs.
    bool reserve_further() {
        const std::scoped_lock lock(device_.allocating_);
        if (reserved_bytes_ >= device_.batch_bytes_ / 2 || batches_.back().is_audited()) return false;
        try {
            reserve(next_sweeps());
            return true;
        } catch (const OutOfMemory&) {
            return false;
        }
    }

    /// Returns the first waiting sweeps, as many as make one batch.
    Sweeps next_sweeps() const {
        const bool is_audited = device_.audits(*waiting_[0]->recipe);
        Sweeps sweeps;
        for (std::size_t bytes = 0, points = 0; Sweep* sweep : waiting_) {
            bytes += GpuBatch::bytes_of({sweep});
            points += sweep->points();
            const bool is_full = bytes > device_.batch_bytes_ ||
                                 points > sweep->recipe->points_per_launch.value_or(points) ||
                                 (is_audited && points > BatchAudit::most_points);
            if (!sweeps.empty() && (sweep->recipe != sweeps[0]->recipe || is_full)) break;
            sweeps.push_back(sweep);
        }
        return sweeps;
    }

    void reserve(const Sweeps& sweeps) {
        batches_.emplace_back(device_, sweeps, progress_);
        reserved_bytes_ += GpuBatch::bytes_of(sweeps);
        waiting_.erase(waiting_.begin(), waiting_.begin() + std::ssize(sweeps));
    }

    /// Enqueues the downloads of the kept rows, and returns whether there are any.
    bool request_rows() {
        if (std::ranges::none_of(batches_, &GpuBatch::kept_rows)) return false;
        ++progress_->begun;
        for (GpuBatch& batch : batches_) batch.request_rows(*stream_);
        return true;
    }

    /// Frees the memory of the batches, and wakes the queues that wait for it.
    void release() {
        if (batches_.empty() && !lists_) return;
        batches_.clear();
        lists_.reset();
        reserved_bytes_ = 0;
        std::unique_lock lock(device_.allocating_);
        --device_.queues_with_memory_;
        if (std::exchange(has_all_memory_, false)) device_.is_memory_claimed_ = false;
        const std::vector<std::function<void()>> waiting = std::exchange(device_.waiting_for_memory_, {});
        lock.unlock();
        for (const auto& wake : waiting) wake();
    }

    GpuDevice& device_;
    std::shared_ptr<Signal> signal_ = std::make_shared<Signal>();
    std::shared_ptr<StreamProgress> progress_ = std::make_shared<StreamProgress>();
    std::deque<Sweep*> waiting_;
    std::vector<GpuBatch> batches_;
    std::size_t reserved_bytes_ = 0;
    bool rows_requested_ = false;
    std::optional<ListBatch> lists_;
    JoinLimit join_limit_;
    /// A single sweep that has run out of memory gets one more try, while no other queue holds any.
    bool needs_all_memory_ = false;
    bool has_all_memory_ = false;
    std::unique_ptr<Stream> stream_;
};

std::unique_ptr<Queue> GpuDevice::make_queue() {
    return std::make_unique<GpuQueue>(*this);
}

}  // namespace hemera::gpu
