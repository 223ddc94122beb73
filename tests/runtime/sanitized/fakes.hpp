// Stand-ins for a GPU driver and for MPI, which let the sanitizers watch the threads that use them.
#pragma once

#include <atomic>
#include <bit>
#include <chrono>
#include <cstring>
#include <deque>
#include <mutex>
#include <thread>
#include <utility>

#include "runtime/dispatch/network.hpp"
#include "runtime/gpu/driver.hpp"

namespace hemera::testing {

/// A GPU driver that allocates host memory up to a limit, and runs the commands of each stream later on another thread.
/// Its kernels compute nothing.
class FakeDriver : public gpu::Driver {
  public:
    explicit FakeDriver(std::size_t limit) : limit_(limit) {}

    const gpu::Properties& properties() const override { return properties_; }
    std::optional<gpu::Memory> allocate(gpu::Place place, std::size_t bytes) override {
        const std::size_t counted = place == gpu::Place::device ? bytes : 0;
        if (in_use + counted > limit_) return ++refusals, std::nullopt;
        in_use += counted;
        ++allocations;
        auto* memory = new std::vector<char>(bytes);
        return gpu::Memory{std::bit_cast<std::uint64_t>(memory), memory->data()};
    }
    void free(gpu::Place place, const gpu::Memory& memory) noexcept override {
        const std::unique_ptr<std::vector<char>> owned(std::bit_cast<std::vector<char>*>(memory.handle));
        if (place == gpu::Place::device) in_use -= owned->size();
    }
    std::unique_ptr<gpu::Module> compile(const std::string& /*source*/, const std::vector<std::string>& /*kernels*/,
                                         const gpu::CompileOptions& /*options*/) override {
        return std::make_unique<gpu::Module>();
    }
    std::unique_ptr<gpu::Stream> make_stream() override { return std::make_unique<Stream>(*this); }

    std::atomic<std::size_t> in_use = 0;
    std::atomic<int> allocations = 0;
    std::atomic<int> refusals = 0;
    /// Each call of Stream::notify() counts this down, and the one that reaches zero reports a failure.
    std::atomic<int> submissions_until_failure = -1;

  private:
    class Stream : public gpu::Stream {
      public:
        explicit Stream(FakeDriver& driver) : driver_(driver) {}

        void upload(const gpu::Memory& to, const void* from, std::size_t bytes) override {
            commands_.emplace_back([=] { std::memcpy(to.host, from, bytes); });
        }
        void download(void* to, const gpu::Memory& from, std::size_t bytes) override {
            commands_.emplace_back([=] { std::memcpy(to, from.host, bytes); });
        }
        void clear_first_word(const gpu::Memory& memory) override {
            commands_.emplace_back([=] { std::memset(memory.host, 0, 4); });
        }
        /// A launch writes to the batch's columns, so that a sanitizer sees which thread uses them when.
        void launch(const gpu::Launch& /*launch*/, const std::vector<gpu::Argument>& arguments) override {
            commands_.emplace_back(
                [columns = std::bit_cast<std::vector<char>*>(arguments[0].bits)] { columns->back() ^= 1; });
        }
        void notify(std::function<void(const std::string&)> done) override {
            commands_.emplace_back(
                [this, done] { done(--driver_.submissions_until_failure == 0 ? "the fake failed" : ""); });
            thread_ = std::jthread([before = std::move(thread_), commands = std::exchange(commands_, {})]() mutable {
                before = {};
                std::this_thread::sleep_for(std::chrono::microseconds(200));
                for (const auto& command : commands) command();
            });
        }
        void wait() override {
            notify([](const std::string&) {});
            thread_ = {};
        }

      private:
        FakeDriver& driver_;
        std::vector<std::function<void()>> commands_;
        std::jthread thread_;
    };

    std::size_t limit_;
    gpu::Properties properties_{jit::cuda_dialect, "the fake", 16, std::size_t{1} << 30, {32, 64, 1024}};
};

/// A network whose ranks are threads of one process.
class FakeNetwork : public Network {
  public:
    struct Mailboxes {
        explicit Mailboxes(std::size_t ranks) : boxes(ranks) {}

        std::mutex mutex;
        std::vector<std::deque<Message>> boxes;
        std::atomic<int> aborted_with = 0;
    };

    FakeNetwork(Mailboxes& mailboxes, std::size_t rank) : mailboxes_(mailboxes), rank_(rank) {}

    std::size_t rank() const override { return rank_; }
    std::size_t size() const override { return mailboxes_.boxes.size(); }
    Gathered gather_on_node(const std::string& value) override { return {{value}, 0}; }
    void send(std::size_t to, std::shared_ptr<const std::string> bytes) override {
        const std::scoped_lock lock(mailboxes_.mutex);
        mailboxes_.boxes.at(to).push_back({rank_, *bytes});
    }
    std::optional<Message> receive() override {
        const std::scoped_lock lock(mailboxes_.mutex);
        std::deque<Message>& box = mailboxes_.boxes[rank_];
        if (box.empty()) return std::nullopt;
        Message message = std::move(box.front());
        box.pop_front();
        return message;
    }
    void close() override {}
    void abort(int status) override { mailboxes_.aborted_with = status; }

  private:
    Mailboxes& mailboxes_;
    std::size_t rank_;
};

}  // namespace hemera::testing
