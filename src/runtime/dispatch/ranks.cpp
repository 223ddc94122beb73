#include "runtime/dispatch/ranks.hpp"

#include <algorithm>
#include <thread>
#include <utility>

#include "core/support/error.hpp"
#include "core/support/interrupt.hpp"
#include "core/support/system.hpp"

namespace hemera {

namespace {
constexpr std::chrono::milliseconds pause_between_polls{1};
/// At the end, the leader waits for the others as long as the job has taken, but within these limits in seconds.
constexpr double least_patience = 20;
constexpr double most_patience = 120;
}  // namespace

Network::Gathered Ranks::gather_on_node(const Bytes& value) const {
    return network_ ? network_->gather_on_node(value) : Network::Gathered{{value}, 0};
}

std::optional<Ranks::Message> Ranks::receive() {
    while (std::optional<Network::Message> raw = network_ ? network_->receive() : std::nullopt) {
        Message message{raw->from, unpack<MessageType>(raw->bytes), std::move(raw->bytes)};
        if (message.type == MessageType::failure) {
            const auto [status, text] = message.content<std::pair<int, std::string>>();
            if (status == bad_input_status) throw InputError("{}", text);
            throw std::runtime_error(text);
        }
        Peer& peer = peers_[message.from];
        if (message.type == MessageType::quit) dismissed_ = true;
        if (message.type == MessageType::goodbye) peer.has_left = true;
        if (message.type == MessageType::next_run) {
            ++peer.runs_ended;
            if (!is_leader()) send(0, MessageType::next_run);
        }
        if (peer.runs_ended >= runs_ended_) return message;
    }
    return std::nullopt;
}

bool Ranks::all_have_left() const {
    return is_leader() ? std::all_of(peers_.begin() + 1, peers_.end(), [](const Peer& peer) { return peer.has_left; })
                       : dismissed_;
}

void Ranks::send_quit() {
    if (!is_leader() || std::exchange(dismissed_, true)) return;
    for (std::size_t rank = 1; rank < size(); ++rank) send(rank, MessageType::quit);
}

void Ranks::dismiss_others(const std::function<void(const Message&)>& read) {
    if (is_leader() && std::exchange(has_further_run_, false)) {
        ++runs_ended_;
        for (std::size_t rank = 1; rank < size(); ++rank) send(rank, MessageType::next_run);
        return;
    }
    const double deadline = age_.seconds() + std::clamp(age_.seconds(), least_patience, most_patience);
    for (send_quit(); !all_have_left() && lost_ranks_.empty();) {
        throw_if_interrupted();
        for (std::size_t rank = 1; is_leader() && age_.seconds() > deadline && rank < size(); ++rank) {
            if (!peers_[rank].has_left) lost_ranks_.push_back(rank);
        }
        if (const std::optional<Message> message = receive()) {
            read(*message);
        } else {
            std::this_thread::sleep_for(pause_between_polls);
        }
    }
}

void Ranks::close() {
    if (!is_leader()) send(0, MessageType::goodbye);
    if (network_) network_->close();
}

void Ranks::leave() {
    dismiss_others([](const Message&) {});
    if (lost_ranks_.empty()) return close();
    // MPI cannot be closed without all ranks. The pause lets mpirun pass the output on before it reports the abort.
    std::this_thread::sleep_for(std::chrono::seconds(2));
    network_->abort(0);
}

int Ranks::leave_after_failure(int status, const std::string& message,
                               const std::function<void(const std::string&)>& print,
                               std::chrono::milliseconds timeout) {
    const bool leads = is_leader();
    const std::string text = leads ? message : fmt::format("rank {} on {}: {}", network_->rank(), host_name(), message);
    leads ? print(text) : send(0, MessageType::failure, status, text);
    send_quit();
    for (const auto deadline = std::chrono::steady_clock::now() + timeout; !all_have_left();) {
        if (std::chrono::steady_clock::now() > deadline) {
            if (!leads) print(text);
            network_->abort(status);
            return status;
        }
        try {
            if (!receive()) std::this_thread::sleep_for(pause_between_polls);
        } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): only the first failure is reported.
        }
    }
    close();
    return leads ? status : 0;
}

}  // namespace hemera
