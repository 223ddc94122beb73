// Connects the processes of an MPI job, and ends them in an orderly way even when one of them fails.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/support/bytes.hpp"
#include "core/support/stopwatch.hpp"
#include "runtime/dispatch/network.hpp"
#include "runtime/dispatch/task.hpp"

namespace hemera {

/// The type of a message between ranks, which is stored in its first byte.
enum class MessageType : std::uint8_t {
    /// The leader announces a new stage.
    stage,
    /// The leader sends work items.
    items,
    /// The leader tells a rank to drop its items, because the stage is over.
    halt,
    /// The leader tells a rank that the job is over.
    quit,
    /// A rank tells the leader that it can take work.
    ready,
    /// A rank sends results to the leader.
    results,
    /// A rank sends the leader the exit status and the text of an error.
    failure,
    /// A rank tells the leader that it will send nothing more.
    goodbye,
    /// The leader tells a rank that one run of the job is over and another follows. The rank answers with the same.
    next_run,
};

/// The processes of a job, which MPI calls ranks, as one of them sees them. Rank 0 is the leader: it hands out the work
/// and writes the output. Without a network, this process is the leader of a job with one rank.
///
/// Each rank must end by calling either leave() or leave_after_failure(), so that no other waits for it for ever.
class Ranks {
  public:
    struct Message {
        std::size_t from;
        MessageType type;
        Bytes bytes;

        /// Unpacks the values that were sent after the type.
        template <class Value>
        Value content() const {
            return unpack<Value>(std::string_view(bytes).substr(1));
        }
    };

    explicit Ranks(std::unique_ptr<Network> network = {}) : network_(std::move(network)) {}

    std::size_t size() const { return network_ ? network_->size() : 1; }
    std::size_t rank() const { return network_ ? network_->rank() : 0; }
    bool is_leader() const { return rank() == 0; }
    /// Exchanges a value with the other ranks on the same machine. All of them must make this call.
    Network::Gathered gather_on_node(const Bytes& value) const;

    template <class... Values>
    void send(std::size_t to, MessageType type, const Values&... values) {
        send(to, std::make_shared<const Bytes>(pack(type, values...)));
    }
    /// Sends a message that is already packed and starts with its type. Several ranks can then share one copy.
    void send(std::size_t to, std::shared_ptr<const Bytes> packed) { network_->send(to, std::move(packed)); }
    /// Returns the next message if one has arrived, and does not wait. If the message reports the failure of another
    /// rank, that error is thrown here.
    std::optional<Message> receive();
    /// Returns whether the leader has announced the end of the job.
    bool is_dismissed() const { return dismissed_; }

    /// Says whether another run follows the present one, as in a scan. Then dismiss_others() sends the other ranks on
    /// to that run, and what they still send about the present one is dropped.
    void expect_further_run(bool follows) { has_further_run_ = follows; }
    /// On the leader, this tells the other ranks to quit and waits for their goodbyes. Messages that arrive meanwhile
    /// are passed to `read`. It gives up on ranks that stay silent. On another rank, it waits to be told to quit.
    void dismiss_others(const std::function<void(const Message&)>& read);
    /// The ranks on which dismiss_others() has given up.
    const std::vector<std::size_t>& lost_ranks() const { return lost_ranks_; }
    /// Ends this rank's part in a job in which it has not failed. On the leader, it throws if another rank has failed.
    void leave();
    /// Ends this rank's part in the job after an error, and returns the exit status for this process. Other ranks send
    /// their message to the leader, which alone calls `print`, so that an error common to all is shown once. If the
    /// others do not answer within `timeout`, this rank prints its own message and aborts the whole job.
    int leave_after_failure(int status, const std::string& message,
                            const std::function<void(const std::string&)>& print,
                            std::chrono::milliseconds timeout = std::chrono::seconds(5));

  private:
    /// What the leader knows about another rank.
    struct Peer {
        std::size_t runs_ended = 0;
        bool has_left = false;
    };

    bool all_have_left() const;
    void send_quit();
    void close();

    std::unique_ptr<Network> network_;
    bool dismissed_ = false;
    bool has_further_run_ = false;
    std::size_t runs_ended_ = 0;
    std::vector<Peer> peers_ = std::vector<Peer>(size());
    std::vector<std::size_t> lost_ranks_;
    Stopwatch age_;
};

}  // namespace hemera
