#include "jit/printers/block_steps.hpp"

#include <algorithm>
#include <set>

namespace hemera::jit {

namespace {

class ListScheduler {
  public:
    ListScheduler(const CallGraph& graph, std::span<const double> latencies, const StepRules& rules)
        : graph_(graph),
          latencies_(latencies),
          rules_(rules),
          started_(graph.calls.size()),
          ready_(latencies.size()),
          blocked_(latencies.size()) {
        for (const CallGraph::Call& call : graph.calls) predecessors_left_.push_back(call.predecessors);
    }

    std::vector<BlockStep> run() && {
        std::vector<BlockStep> steps;
        while (first_waiting_ < graph_.calls.size()) {
            move_horizon();
            for (const BlockRecord& record : steps.emplace_back(next_step()).records) {
                for (const std::uint32_t call : record.calls) release_successors(call);
            }
            while (first_waiting_ < graph_.calls.size() && started_[first_waiting_]) ++first_waiting_;
        }
        return steps;
    }

  private:
    void move_horizon() {
        for (; horizon_ < std::min(graph_.calls.size(), first_waiting_ + rules_.shape.look_ahead); ++horizon_) {
            if (predecessors_left_[horizon_] == 0) {
                ready_[graph_.calls[horizon_].routine].insert(horizon_);
            } else {
                ++blocked_[graph_.calls[horizon_].routine];
            }
        }
    }

    void release_successors(std::uint32_t call) {
        for (const std::uint32_t successor : graph_.calls[call].successors) {
            if (--predecessors_left_[successor] > 0 || successor >= horizon_) continue;
            const std::uint32_t routine = graph_.calls[successor].routine;
            ready_[routine].insert(successor);
            --blocked_[routine];
        }
    }

    /// The first waiting call is always due, so that the horizon moves on.
    bool has_record_due(std::uint32_t routine) const {
        const std::set<std::uint32_t>& ready = ready_[routine];
        if (ready.empty()) return false;
        return !rules_.fills_records || ready.size() >= std::min(rules_.calls_per_record, blocked_[routine]) ||
               *ready.begin() == first_waiting_;
    }

    /// Every warp gets a record, and further ones as long as they do not make the step longer.
    BlockStep next_step() {
        // This holds the first ready call of each routine that has a record due.
        std::set<std::uint32_t> due;
        const auto offer = [&](std::uint32_t routine) {
            if (has_record_due(routine)) due.insert(*ready_[routine].begin());
        };
        for (std::uint32_t routine = 0; routine < ready_.size(); ++routine) offer(routine);

        BlockStep step;
        std::vector<double> loads(rules_.shape.warps);
        while (!due.empty()) {
            const std::uint32_t routine = graph_.calls[due.extract(due.begin()).value()].routine;
            const auto least = std::ranges::min_element(loads);
            if (*least > 0 && *least + latencies_[routine] > step.latency) continue;
            *least += latencies_[routine];
            step.latency = std::max(step.latency, *least);
            step.records.push_back({static_cast<std::size_t>(least - loads.begin()), routine, start_calls(routine)});
            offer(routine);
        }
        return step;
    }

    std::vector<std::uint32_t> start_calls(std::uint32_t routine) {
        std::set<std::uint32_t>& ready = ready_[routine];
        std::vector<std::uint32_t> calls(std::min(ready.size(), rules_.calls_per_record));
        for (std::uint32_t& call : calls) {
            call = ready.extract(ready.begin()).value();
            started_[call] = true;
        }
        return calls;
    }

    const CallGraph& graph_;
    std::span<const double> latencies_;
    StepRules rules_;
    std::vector<bool> started_;
    std::vector<std::uint32_t> predecessors_left_;
    std::uint32_t first_waiting_ = 0;
    /// Only the calls before this one may start.
    std::uint32_t horizon_ = 0;
    /// For each routine, its calls before the horizon that can start, and the number of those that cannot yet.
    std::vector<std::set<std::uint32_t>> ready_;
    std::vector<std::size_t> blocked_;
};

}  // namespace

std::vector<BlockStep> sort_into_steps(const CallGraph& graph, std::span<const double> latencies,
                                       const StepRules& rules) {
    return ListScheduler(graph, latencies, rules).run();
}

}  // namespace hemera::jit
