#include "runtime/cpu/host_device.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

#include "runtime/cpu/compaction.hpp"
#include "runtime/cpu/list_runner.hpp"

namespace hemera {

namespace {

/// This is even, so that both points of a pair (see Tally::of_pair_differences) lie in one batch.
constexpr std::size_t points_per_batch = 512;

/// The part of a sweep that lies in the present batch: the batch's points from `first` up to `end`, which is left out.
struct SweepPart {
    Sweep* sweep;
    std::size_t first;
    std::size_t end;
};

class HostQueue : public Queue {
  public:
    explicit HostQueue(const Device& device) : device_(device), lists_(device) {}

    void start(const Sweeps& sweeps) override { groups_ = start_by_recipe(sweeps); }

    bool advance(const std::function<void()>& /*wake*/) override {
        for (const Sweeps& sweeps : groups_) run(sweeps);
        groups_.clear();
        return true;
    }

  private:
    /// The next point to go into a batch: its sweep, and the number of points before it in that sweep.
    struct Position {
        Sweeps::const_iterator sweep;
        std::size_t point = 0;
    };

    /// Runs sweeps that have the same recipe. A batch may hold several of them, and a sweep may span several batches.
    void run(const Sweeps& sweeps) {
        const Recipe& recipe = *sweeps[0]->recipe;
        if (recipe.plan) return lists_.run(sweeps);
        std::size_t points_left = 0;
        for (const Sweep* sweep : sweeps) points_left += sweep->points();
        uniform_values_.clear();
        LaunchClock clock(sweeps[0]);
        for (Position next{.sweep = sweeps.begin()}; points_left > 0; points_left -= batch_.size()) {
            resize_batch(recipe, std::min(points_left, recipe.points_per_launch.value_or(points_per_batch)));
            const std::vector<SweepPart> parts = fill_batch(next);
            clock.end(&LaunchTimes::numbering);
            run_programs(recipe, clock);
            for (const SweepPart& part : parts) add_tallies(part);
            clock.end(&LaunchTimes::tallies);
            for (const SweepPart& part : parts) keep_rows(part);
            clock.end(&LaunchTimes::copies);
        }
    }

    void resize_batch(const Recipe& recipe, std::size_t points) {
        if (points == batch_.size() && !uniform_values_.empty()) return;
        batch_.reshape(recipe.columns, points);
        uniform_values_.assign(1 + recipe.filled_columns(), NAN);
    }

    /// Fills the batch with the points from `next` on, and moves `next` past them.
    std::vector<SweepPart> fill_batch(Position& next) {
        std::vector<SweepPart> parts;
        launch_table_.clear();
        for (std::size_t filled = 0; filled < batch_.size(); filled = parts.back().end) {
            Sweep* const sweep = *next.sweep;
            const std::size_t count = std::min(batch_.size() - filled, sweep->points() - next.point);
            parts.push_back({.sweep = sweep, .first = filled, .end = filled + count});
            number_points(parts.back(), next.point);
            if (sweep->recipe->has_tables) add_table(parts.back());
            next.point += count;
            if (next.point == sweep->points()) next = {.sweep = next.sweep + 1};
        }
        batch_.table = launch_table_;
        return parts;
    }

    /// Writes each point's place in its run, and the run's given values. `point` is the place in the sweep at which the
    /// part starts.
    void number_points(const SweepPart& part, std::size_t point) {
        const std::vector<std::uint32_t>& run_ends = part.sweep->run_ends;
        const ColumnRange given = part.sweep->recipe->given_columns();
        double* const places = batch_[Recipe::place_in_run];
        auto run = static_cast<std::size_t>(std::ranges::upper_bound(run_ends, point) - run_ends.begin());
        for (std::size_t at = part.first; at < part.end; ++run) {
            const std::size_t run_start = run == 0 ? 0 : run_ends[run - 1];
            const std::size_t count = std::min(run_ends[run] - point, part.end - at);
            std::iota(places + at, places + at + count, static_cast<int>(point - run_start));
            for (std::size_t k = 0; k < given.size(); ++k)
                fill(given[k], part.sweep->given[run * given.size() + k], at, at + count);
            at += count;
            point += count;
        }
    }

    void add_table(const SweepPart& part) {
        fill(part.sweep->recipe->table_start_column(), static_cast<double>(launch_table_.size()), part.first, part.end);
        launch_table_.insert(launch_table_.end(), part.sweep->table.begin(), part.sweep->table.end());
    }

    /// Kernels do not overwrite the columns that the device fills. So a column that already holds the value at every
    /// point is not written again.
    void fill(Column column, double value, std::size_t first, std::size_t end) {
        double& uniform_value = uniform_values_[column.index()];
        if (uniform_value == value) return;
        // The first run of a batch fills the whole column, since later runs often have the same value.
        std::fill(batch_[column] + first, batch_[column] + (first == 0 ? batch_.size() : end), value);
        uniform_value = first == 0 ? value : NAN;
    }

    void run_programs(const Recipe& recipe, LaunchClock& clock) {
        compaction_.reset();
        for (std::size_t i = 0; i < recipe.programs.size(); ++i) {
            const auto& program = static_cast<const HostProgram&>(recipe.programs[i]->on(device_));
            compaction_.run(program, i, batch_, recipe.arguments, clock);
        }
    }

    /// Values are added strictly in the order of the points, so that the sums do not depend on where a batch ends.
    void add_tallies(const SweepPart& part) {
        double* sums = part.sweep->sums.data();
        // Successive histograms of one column, such as those of the VEGAS axes, share the list of its non-zero points.
        std::optional<Column> listed_column;
        std::span<const std::uint32_t> points;
        for (const Tally& tally : part.sweep->recipe->tallies) {
            const double* values = batch_[tally.column];
            if (tally.bins > 1) {
                const double* bins = batch_[tally.bin_column];
                if (std::exchange(listed_column, tally.column) != tally.column)
                    points = non_zero_points(values, part.first, part.end, non_zero_storage_);
                for (const std::uint32_t i : points) sums[static_cast<int>(bins[i])] += values[i];
            } else if (tally.of_pair_differences) {
                HEMERA_EXPECT((part.end - part.first) % 2 == 0);
                for (std::size_t i = part.first; i < part.end; i += 2)
                    *sums += (values[i] - values[i + 1]) * (values[i] - values[i + 1]);
            } else {
                *sums = std::accumulate(values + part.first, values + part.end, *sums);
            }
            sums += tally.bins;
        }
    }

    void keep_rows(const SweepPart& part) {
        const Recipe& recipe = *part.sweep->recipe;
        if (recipe.kept.empty()) return;
        for (std::size_t i = part.first; i < part.end; ++i) {
            if (recipe.keep_column && batch_[*recipe.keep_column][i] == 0) continue;
            for (std::size_t k = 0; k < recipe.kept.size(); ++k) part.sweep->rows.push_back(batch_[recipe.kept[k]][i]);
        }
    }

    const Device& device_;
    lists::HostRunner lists_;
    std::vector<Sweeps> groups_;
    Batch batch_;
    Compaction compaction_;
    /// For each column that the device fills, the value that it holds at every point, or NaN if there is no such value.
    /// The list is empty until the batch has the shape of the present recipe.
    std::vector<double> uniform_values_;
    std::vector<std::uint32_t> non_zero_storage_;
    std::vector<double> launch_table_;
};

}  // namespace

void HostProgram::run(Batch& batch, std::span<const double> arguments) const {
    if (batch.size() == 0) return;
    thread_local Compaction compaction;
    compaction.reset();
    LaunchClock untimed;
    compaction.run(*this, /*place_in_recipe=*/0, batch, arguments, untimed);
}

void VectorProgram::release_routines() {
    kernel_.schedule = std::vector<std::uint32_t>();
    kernel_.routines = std::vector<jit::Routine>();
}

void VectorProgram::run_every_point(Batch& batch, std::span<const double> arguments) const {
    HEMERA_EXPECT(batch.size() > 0);
    // The unused lanes of the last vector repeat the last point, so that their arithmetic and table indices are valid.
    const std::size_t size = batch.size();
    const std::size_t padded = (size + points_per_vector_ - 1) / points_per_vector_ * points_per_vector_;
    for (const std::uint32_t index : kernel_.input_columns) {
        double* const values = batch[Column(index)];
        std::fill(values + size, values + padded, values[size - 1]);
    }
    thread_local std::vector<const double*> tables;
    tables.clear();
    for (std::size_t i = 0; i < kernel_.tables.size(); ++i) tables.push_back(values_of_table(kernel_, i, batch).data());
    run_vectors(batch, arguments, tables);
}

std::unique_ptr<Queue> HostDevice::make_queue() {
    return std::make_unique<HostQueue>(*this);
}

}  // namespace hemera
