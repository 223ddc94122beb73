#include "jit/printers/block_plan.hpp"

#include <algorithm>
#include <limits>
#include <numeric>
#include <stdexcept>
#include <utility>

#include "core/support/interrupt.hpp"
#include "jit/printers/block_workspace.hpp"

namespace hemera::jit {

namespace {

// These constants model the cost of a plan, in clock cycles of a recent NVIDIA multiprocessor. They are estimates, not
// measurements.
constexpr double cycles_to_fetch_a_record = 200;
constexpr double cycles_per_barrier = 40;
/// The time for one node, in a warp that has its part of the multiprocessor to itself.
constexpr double latency_per_node = 4;
constexpr double issue_cycles_per_operation = 0.5;
/// A workspace in global memory outgrows the caches, so the memory's bandwidth limits it. Each access moves whole
/// sectors.
constexpr double global_bytes_per_cycle = 13;
constexpr std::size_t sector_bytes = 32;
constexpr double global_latency_factor = 2;

constexpr std::size_t most_warps = 16;
constexpr double unlimited = std::numeric_limits<double>::max();

/// What the records of a plan ask of a multiprocessor, for all points of one block.
struct Demand {
    /// The time of all steps, in a block that has the multiprocessor to itself.
    double latency = 0;
    /// The arithmetic instructions of all warps.
    double instructions = 0;
    /// The accesses to the workspace of all calls.
    double accesses = 0;
    /// The cycles that these take in shared memory without bank conflicts.
    double shared_cycles = 0;
};

class BlockPlanner {
  public:
    BlockPlanner(const Kernel& kernel, const BlockLimits& limits) : kernel_(kernel), graph_(kernel), limits_(limits) {
        for (const Routine& routine : kernel.routines) {
            latencies_.push_back(cycles_to_fetch_a_record +
                                 latency_per_node * static_cast<double>(routine.nodes.size()));
            operations_.push_back(static_cast<double>(routine.operations()));
            std::vector<std::uint32_t>& accesses = accesses_.emplace_back(routine.operands.size());
            for (const Node& node : routine.nodes) {
                if (node.op == Op::cell || node.op == Op::save) ++accesses[node.op == Op::cell ? node.a : node.b];
            }
        }
    }

    std::size_t calls() const { return graph_.calls.size(); }
    std::size_t cell_bytes() const { return kernel_.is_single_precision ? sizeof(float) : sizeof(double); }

    /// Makes the plan for one shape. One that cannot take fewer cycles than `to_beat` is left without its schedule.
    BlockPlan plan(const BlockShape& shape, bool fills_records, double to_beat = unlimited) const {
        const std::vector<BlockStep> steps =
            sort_into_steps(graph_, latencies_, {shape, limits_.lanes / shape.points, fills_records});
        SlicePlaces places = place_tightly(graph_, steps);
        BlockPlan result{shape, limits_.lanes, cell_bytes(), places.cells};
        result.is_shared = result.workspace_bytes() <= limits_.shared_bytes;
        result.steps = steps.size();
        const Demand demand = demand_of(steps, result);
        result.cycles = cycles_of(result, demand);
        if (result.cycles >= to_beat) return result;

        if (result.is_shared && banks_of(result) > 1 && demand.accesses > 0) {
            const BankTraffic traffic(graph_, steps, accesses_, banks_of(result));
            if (SlicePlaces apart = traffic.place_apart();
                apart.cells * shape.points * cell_bytes() <= limits_.shared_bytes)
                places = std::move(apart);
            result.cells = places.cells;
            result.bank_conflicts = traffic.cycles(places) / demand.shared_cycles;
            result.cycles = cycles_of(result, demand);
        }
        if (demand.instructions > 0) {
            result.lanes_in_use = static_cast<double>(kernel_.operations * shape.points) /
                                  (demand.instructions * static_cast<double>(limits_.lanes));
        }
        result.schedule = schedule_of(steps, places, shape);
        return result;
    }

  private:
    /// The number of cells in a row of shared memory. A cell that fills several rows counts as one.
    static std::size_t banks_of(const BlockPlan& plan) {
        return std::max<std::size_t>(1, bytes_in_row_of_banks / (plan.shape.points * plan.cell_bytes));
    }

    Demand demand_of(const std::vector<BlockStep>& steps, const BlockPlan& plan) const {
        Demand demand;
        for (const BlockStep& step : steps) {
            demand.latency += step.latency + cycles_per_barrier;
            for (const BlockRecord& record : step.records) {
                const std::vector<std::uint32_t>& of_operands = accesses_[record.routine];
                const double accesses = std::accumulate(of_operands.begin(), of_operands.end(), 0.0);
                const std::size_t bytes = record.calls.size() * plan.shape.points * plan.cell_bytes;
                const std::size_t rows = (bytes + bytes_in_row_of_banks - 1) / bytes_in_row_of_banks;
                demand.instructions += operations_[record.routine];
                demand.accesses += accesses * static_cast<double>(record.calls.size());
                demand.shared_cycles += accesses * static_cast<double>(rows);
            }
        }
        return demand;
    }

    /// A multiprocessor is limited either by the latency of the steps, which its resident blocks hide from each other,
    /// or by the rate at which it issues instructions or moves memory.
    double cycles_of(const BlockPlan& plan, const Demand& demand) const {
        std::size_t blocks = std::max<std::size_t>(1, resident_threads / plan.threads());
        if (plan.is_shared && plan.cells > 0) blocks = std::min(blocks, limits_.shared_bytes / plan.workspace_bytes());
        const auto bytes_per_access = static_cast<double>(std::max(sector_bytes, plan.shape.points * plan.cell_bytes));
        const double latency = demand.latency * (plan.is_shared ? 1 : global_latency_factor);
        const double memory = plan.is_shared ? demand.shared_cycles * plan.bank_conflicts
                                             : demand.accesses * bytes_per_access / global_bytes_per_cycle;
        return std::max(
                   {latency / static_cast<double>(blocks), memory, issue_cycles_per_operation * demand.instructions}) /
               static_cast<double>(plan.shape.points);
    }

    void append_record(std::vector<std::uint32_t>& list, const BlockRecord& record, const SlicePlaces& places,
                       std::size_t calls_per_record) const {
        const std::vector<OperandKind>& kinds = kernel_.routines[record.routine].operands;
        list.push_back(record.routine | static_cast<std::uint32_t>(record.calls.size()) << BlockPlan::call_count_shift);
        list.push_back(static_cast<std::uint32_t>(2 + kinds.size() * calls_per_record));
        for (std::size_t k = 0; k < kinds.size(); ++k) {
            for (const std::uint32_t call : record.calls) {
                const std::uint32_t operand = graph_.calls[call].operands[k];
                list.push_back(kinds[k] == OperandKind::slice ? places.first_cells[operand] : operand);
            }
            list.resize(list.size() + calls_per_record - record.calls.size());
        }
    }

    std::vector<std::uint32_t> schedule_of(const std::vector<BlockStep>& steps, const SlicePlaces& places,
                                           const BlockShape& shape) const {
        std::vector<std::uint32_t> schedule(shape.warps);
        for (std::size_t warp = 0; warp < shape.warps; ++warp) {
            schedule[warp] = static_cast<std::uint32_t>(schedule.size());
            for (const BlockStep& step : steps) {
                for (const BlockRecord& record : step.records) {
                    if (record.warp == warp) append_record(schedule, record, places, limits_.lanes / shape.points);
                }
                schedule.push_back(BlockPlan::end_of_step);
            }
        }
        return schedule;
    }

    const Kernel& kernel_;
    CallGraph graph_;
    BlockLimits limits_;
    /// For each routine: the cycles of one record, its arithmetic operations, and its accesses to each operand.
    std::vector<double> latencies_;
    std::vector<double> operations_;
    std::vector<std::vector<std::uint32_t>> accesses_;
};

}  // namespace

BlockPlan plan_blocks(const Kernel& kernel, const BlockLimits& limits, std::optional<BlockShape> shape) {
    if (kernel.has_loops()) throw std::logic_error("a GPU runs loops only in the kernels of plans on lists");
    const BlockPlanner planner(kernel, limits);
    if (planner.calls() <= 1) return planner.plan({limits.lanes, 1, 1}, false);
    BlockPlan best{};
    best.cycles = unlimited;
    // This keeps the shape's plan if it is the best so far, and says whether its workspace fits into shared memory.
    const auto try_shape = [&](const BlockShape& tried) {
        bool fits = false;
        for (const bool fills_records : {false, true}) {
            throw_if_interrupted();
            BlockPlan plan = planner.plan(tried, fills_records, best.cycles);
            fits = fits || plan.is_shared;
            if (plan.cycles < best.cycles) best = std::move(plan);
        }
        return fits;
    };
    if (shape) {
        try_shape({std::min(shape->points, limits.lanes), std::min(shape->warps, limits.threads / limits.lanes),
                   shape->look_ahead});
        return best;
    }

    // One thread for each point makes the largest workspace of all. If that lies in global memory, no cache holds any
    // of it, so every other shape is better.
    if (!try_shape({limits.lanes, 1, 1})) best.cycles = unlimited;
    const std::size_t allowed_warps = std::min(most_warps, limits.threads / limits.lanes);
    for (std::size_t points = limits.lanes; points > 0; points /= 2) {
        const bool may_fit = kernel.workspace * points * planner.cell_bytes() <= limits.shared_bytes;
        // Of the shapes that need global memory, only the one whose accesses are two sectors long is tried.
        if (!may_fit && points * planner.cell_bytes() != 2 * sector_bytes) continue;
        for (const std::size_t fewer : {1, 2, 4}) {
            const std::size_t used = std::max<std::size_t>(1, allowed_warps / fewer);
            for (const std::size_t steps_ahead : {1, 2, 4, 8, 16}) {
                if (!try_shape({points, used, steps_ahead * used * limits.lanes / points}) && may_fit) break;
            }
            if (!may_fit) break;
        }
    }
    return best;
}

}  // namespace hemera::jit
