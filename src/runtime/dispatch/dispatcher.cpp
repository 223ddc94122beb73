#include "runtime/dispatch/dispatcher.hpp"

#include <algorithm>
#include <chrono>
#include <iterator>
#include <tuple>
#include <utility>

#include "core/support/contracts.hpp"
#include "core/support/interrupt.hpp"
#include "core/support/text.hpp"

namespace hemera {

namespace {

using namespace std::chrono_literals;

/// MPI cannot wake a thread, so a rank looks for messages at this interval. Its queued items last longer than that.
constexpr auto poll_interval = 1ms;
/// A leader without other ranks wakes this often to check for an interrupt.
constexpr auto interrupt_interval = 50ms;
/// The reorder buffer may hold this many times the sum of all queue depths. So the other workers can keep going while
/// one is up to this many times slower.
constexpr std::size_t window_factor = 16;

/// A stage's announcement holds its number, the name of its task, and its description.
using StageMessage = std::tuple<std::uint64_t, std::string, Bytes>;
/// A rank's answer holds the number of the stage, the rank's present queue depth, and some results.
using ResultsMessage = std::tuple<std::uint64_t, QueueDepth, std::vector<NumberedItem>>;

/// One kernel, compiled for each of several devices. A queue finds its own device's program through on().
class ProgramOnEachDevice : public Program {
  public:
    void run(Batch& batch, std::span<const double> arguments) const override {
        copies[0].second->run(batch, arguments);
    }
    const Program& on(const Device& device) const override {
        return std::ranges::find(copies, device.front, &decltype(copies)::value_type::first)->second->on(device);
    }

    std::vector<std::pair<const Device*, std::shared_ptr<const Program>>> copies;
};

/// Gives the pool a task for the length of a scope. However the scope ends, the pool stops using the task before the
/// task is destroyed.
class TaskScope {
  public:
    TaskScope(WorkerPool& pool, const Task* task) : pool_(pool) { pool.switch_to(task); }
    ~TaskScope() { pool_.switch_to(nullptr); }
    TaskScope(const TaskScope&) = delete;
    TaskScope& operator=(const TaskScope&) = delete;

  private:
    WorkerPool& pool_;
};

}  // namespace

Dispatcher::Dispatcher(std::size_t threads, std::vector<Device*> devices, Ranks* ranks)
    : threads_(threads),
      devices_(std::move(devices)),
      ranks_(ranks != nullptr ? *ranks : alone_),
      pool_(threads, devices_),
      rank_states_(ranks_.size()) {}

Programs Dispatcher::load(std::vector<jit::Kernel> kernels) const {
    if (devices_.size() == 1) return devices_[0]->load(std::move(kernels));
    std::vector<ProgramOnEachDevice> programs(kernels.size());
    for (Device* device : devices_) {
        for (auto program = programs.begin(); auto& copy : device->load(kernels))
            program++->copies.emplace_back(device, copy);
    }
    Programs shared;
    for (ProgramOnEachDevice& program : programs)
        shared.push_back(std::make_shared<ProgramOnEachDevice>(std::move(program)));
    return shared;
}

std::vector<Programs> Dispatcher::load_groups(std::vector<std::vector<jit::Kernel>> groups) const {
    std::vector<jit::Kernel> kernels;
    for (auto& group : groups) std::ranges::move(group, std::back_inserter(kernels));
    const Programs programs = load(std::move(kernels));
    std::vector<Programs> loaded;
    loaded.reserve(groups.size());
    for (auto first = programs.begin(); const auto& group : groups) {
        loaded.emplace_back(first, first + std::ssize(group));
        first += std::ssize(group);
    }
    return loaded;
}

void Dispatcher::update(const jit::Table& table) const {
    for (Device* device : devices_) device->update(table);
}

void Dispatcher::for_each(std::size_t count, const std::function<void(std::size_t)>& work,
                          const std::function<void(std::size_t)>& done) {
    const HostTask task([&](const Bytes& item) {
        work(unpack<std::size_t>(item));
        return item;
    });
    const TaskScope scope(pool_, &task);
    ReorderBuffer buffer(
        [&, i = std::size_t{0}]() mutable { return i < count ? std::optional(pack(i++)) : std::nullopt; },
        [&](const Bytes& item) {
            done(unpack<std::size_t>(item));
            return true;
        });
    while (std::optional<NumberedItem> item = buffer.new_item(0, count + 1)) pool_.submit({std::move(*item)});
    while (!buffer.is_finished()) {
        throw_if_interrupted();
        for (NumberedItem& result : pool_.collect(interrupt_interval)) buffer.receive(std::move(result));
    }
}

void Dispatcher::define(const std::string& task, MakeTask make) {
    tasks_[task] = std::move(make);
}

bool Dispatcher::lead(std::string identity) {
    identity_ = std::move(identity);
    clock_ = {};
    // In a later run of the job, each rank must first say again that it is ready.
    for (RankState& state : rank_states_) state = {.items_done = state.items_done};
    if (!ranks_.is_leader()) serve();
    return ranks_.is_leader();
}

/// This is the loop of every rank but the leader. It passes the leader's items to the pool, and sends back the results.
void Dispatcher::serve() {
    ranks_.send(0, MessageType::ready, identity_, pool_.queue_depth());
    std::unique_ptr<Task> task;
    const TaskScope scope(pool_, nullptr);
    while (!ranks_.is_dismissed()) {
        throw_if_interrupted();
        bool must_acknowledge = false;
        while (const std::optional<Ranks::Message> message = ranks_.receive()) {
            if (message->type == MessageType::items) {
                pool_.submit(message->content<std::vector<NumberedItem>>());
                continue;
            }
            pool_.switch_to(nullptr);
            if (message->type == MessageType::next_run) return;
            if (message->type != MessageType::stage) continue;
            const auto [number, name, description] = message->content<StageMessage>();
            stage_number_ = number;
            task = tasks_.at(name)(description);
            pool_.switch_to(task.get());
            must_acknowledge = true;
        }
        const std::vector<NumberedItem> results = pool_.collect(poll_interval);
        if (must_acknowledge || !results.empty())
            ranks_.send(0, MessageType::results, stage_number_, pool_.queue_depth(), results);
    }
}

void Dispatcher::run(const Stage& stage) {
    HEMERA_EXPECT(is_leader());
    if (journal_ != nullptr) return run_journalled(stage);
    compute(stage, [&](const Bytes& result) { return stage.take(result); });
}

/// Takes from the journal as much of the stage as it has, computes the rest, and records that.
void Dispatcher::run_journalled(const Stage& stage) {
    const Bytes digest = pack(stage.task, stable_hash(stage.description));
    const std::uint64_t start = journal_->position();
    if (const std::optional<Bytes> summary = journal_->read(Journal::Kind::summary, digest)) {
        const auto [items, content] = unpack<std::pair<std::size_t, Bytes>>(*summary);
        items_from_journal_ += items;
        return stage.restore(content);
    }
    if (!journal_->read(Journal::Kind::stage, digest)) journal_->write(Journal::Kind::stage, digest);
    std::size_t items = 0;
    if (replay_results(stage, items)) {
        compute(stage, [&](const Bytes& result) {
            journal_->write(Journal::Kind::result, result);
            ++items;
            return stage.take(result);
        });
    }
    if (!stage.summarise) return;
    const Bytes summary = digest + pack(items, stage.summarise());
    journal_->rewind_to(start);
    journal_->write(Journal::Kind::summary, summary);
}

/// Gives the stage the results that the journal has, and counts them in `items`. Returns whether the stage wants more.
bool Dispatcher::replay_results(const Stage& stage, std::size_t& items) {
    while (const std::optional<Bytes> result = journal_->read(Journal::Kind::result)) {
        throw_if_interrupted();
        ++items;
        ++items_from_journal_;
        // The item is made and dropped, so that the stage moves on just as it did when the result was computed.
        if (!stage.next() || !stage.take(*result)) return false;
    }
    return true;
}

/// Computes the stage's remaining items, and passes their results to `take`.
void Dispatcher::compute(const Stage& stage, ReorderBuffer::TakeResult take) {
    ReorderBuffer buffer(stage.next, std::move(take));
    const Stopwatch clock;
    const std::unique_ptr<Task> task = tasks_.at(stage.task)(stage.description);
    ++stage_number_;
    const auto announcement =
        std::make_shared<const Bytes>(pack(MessageType::stage, stage_number_, stage.task, stage.description));
    work_through({.buffer = buffer, .task = *task, .announcement = announcement});
    if (task->uses_devices()) seconds_of_sweeps_ += clock.seconds();
}

/// This is the leader's loop, which hands out items and receives results until the stage is finished.
void Dispatcher::work_through(const ActiveStage& stage) {
    const TaskScope scope(pool_, &stage.task);
    for (RankState& state : rank_states_) state.items_held = 0;
    rank_states_[0].announced_stage = stage_number_;
    for (bool had_messages = false; !stage.buffer.is_finished();) {
        throw_if_interrupted();
        hand_out(stage);
        if (stage.buffer.is_finished()) break;
        const auto timeout = ranks() == 1 ? interrupt_interval : had_messages ? 0ms : poll_interval;
        receive(stage.buffer, 0, pool_.collect(timeout));
        for (Device* device : devices_) device->pass_on_warning();
        had_messages = false;
        while (const std::optional<Ranks::Message> message = ranks_.receive()) {
            receive(stage.buffer, message->from, read(*message));
            had_messages = true;
        }
    }
    for (std::size_t rank = 1; rank < rank_states_.size(); ++rank) {
        if (rank_states_[rank].items_held > 0) ranks_.send(rank, MessageType::halt);
    }
}

/// Returns an assignment for each rank that holds fewer items than its queue depth. An assignment is empty if no new
/// item can be made now.
std::vector<Dispatcher::Assignment> Dispatcher::assign_new_items(const ActiveStage& stage) const {
    std::size_t window = 0;
    std::vector<Assignment> assignments;
    for (std::size_t rank = 0; rank < rank_states_.size(); ++rank) {
        const RankState& state = rank_states_[rank];
        const std::size_t depth = state.queue_depth.for_task(stage.task);
        window += window_factor * depth;
        // A rank that has not acknowledged an earlier stage may have stalled, so it is not sent a new one.
        const bool is_responsive =
            state.announced_stage == stage_number_ || state.announced_stage == state.acknowledged_stage;
        if (is_responsive && state.items_held < depth) assignments.push_back({.rank = rank});
    }
    // The items are dealt round-robin, so that even a short stage is spread over all ranks.
    for (bool has_dealt = true; std::exchange(has_dealt, false);) {
        for (auto& [rank, items] : assignments) {
            const RankState& state = rank_states_[rank];
            if (state.items_held + items.size() >= state.queue_depth.for_task(stage.task)) continue;
            std::optional<NumberedItem> item = stage.buffer.new_item(rank, window);
            if (!item) break;
            items.push_back(std::move(*item));
            has_dealt = true;
        }
    }
    return assignments;
}

/// Sends new items to the ranks that have room. A rank that would be idle gets backup copies of other ranks' items, up
/// to a quarter of its queue depth.
void Dispatcher::hand_out(const ActiveStage& stage) {
    rank_states_[0].queue_depth = pool_.queue_depth();
    bool may_find_backups = true;
    for (auto& [rank, items] : assign_new_items(stage)) {
        RankState& state = rank_states_[rank];
        if (items.empty() && state.items_held == 0 && state.announced_stage == stage_number_ && may_find_backups) {
            items = stage.buffer.backup_copies_for(rank, (state.queue_depth.for_task(stage.task) + 3) / 4);
            may_find_backups = !items.empty();
        }
        if (items.empty()) continue;
        state.items_held += items.size();
        if (std::exchange(state.announced_stage, stage_number_) != stage_number_) ranks_.send(rank, stage.announcement);
        rank == 0 ? pool_.submit(std::move(items)) : ranks_.send(rank, MessageType::items, items);
    }
}

void Dispatcher::receive(ReorderBuffer& buffer, std::size_t rank, std::vector<NumberedItem> results) {
    RankState& state = rank_states_[rank];
    state.items_held -= results.size();
    for (NumberedItem& result : results) state.items_done += buffer.receive(std::move(result)) ? 1 : 0;
}

/// Updates the sender's state from its message, and returns any results in it that belong to the present stage.
std::vector<NumberedItem> Dispatcher::read(const Ranks::Message& message) {
    RankState& state = rank_states_[message.from];
    if (message.type == MessageType::ready) {
        const auto [identity, queue_depth] = message.content<std::pair<std::string, QueueDepth>>();
        if (identity != identity_) {
            const auto [theirs, ours] = first_different_lines(identity, identity_);
            throw InputError(
                "rank {} has '{}' where rank 0 has '{}'. Give all ranks the same command and files; or set "
                "HEMERA_MPI=0 to run them as separate jobs.",
                message.from, theirs, ours);
        }
        state.queue_depth = queue_depth;
    }
    if (message.type != MessageType::results) return {};
    auto [stage_number, queue_depth, results] = message.content<ResultsMessage>();
    state.acknowledged_stage = stage_number;
    state.queue_depth = queue_depth;
    return stage_number == stage_number_ ? std::move(results) : std::vector<NumberedItem>();
}

void Dispatcher::dismiss_others() {
    ranks_.dismiss_others([&](const Ranks::Message& message) { read(message); });
}

Dispatcher::Statistics Dispatcher::statistics() const {
    Statistics statistics{{}, items_from_journal_, {}, clock_.seconds(), seconds_of_sweeps_};
    for (const RankState& state : rank_states_) statistics.items_by_rank.push_back(state.items_done);
    for (const Device* device : devices_) statistics.items_by_device.push_back(pool_.items_done_by(*device));
    return statistics;
}

}  // namespace hemera
