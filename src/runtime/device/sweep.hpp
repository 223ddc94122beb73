// Describes the work that a device is given: which points to make, which kernels to run on them, and what to send back.
//
// A *point* is one evaluation of the kernels, such as a phase-space point or a row of data. Points are too many to be
// copied to and from a GPU. So the host only numbers them, and only a few numbers come back:
//
// - A *run* is a series of points that share their *given values*, such as a channel and a random-number counter. Each
//   point also knows its place in the run. The first kernel makes everything else from these numbers.
// - A *sweep* is a list of runs whose points are summed together. It is the unit of work of a device.
// - A *recipe* names the kernels that each point goes through, and the results to return. Many sweeps share one.
// - A *tally* is one such result: the sum of a column over the points of a sweep, or a histogram of it.
// - A *row* is the other kind of result: the values of the kept columns at one point, such as an accepted event.
//
// A recipe may instead hold a plan on lists (jit/lists/list_plan.hpp). Its sweeps then bring their own lists, such as
// the pixels of one event, and get lists back.
//
// For example, this sums the weights of 1000 points in channel 3:
//
//     const Recipe recipe{.columns = layout.size(), .given = 1, .programs = programs, .tallies = {{.column = weight}}};
//     Sweep sweep{.recipe = &recipe};
//     sweep.add_run(1000, {3.0});
//     device.make_queue()->run_and_wait({&sweep});
//     const double sum_of_weights = sweep.sums[0];
#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "core/support/stopwatch.hpp"
#include "jit/ir/column.hpp"

namespace hemera {

namespace lists {
struct Plan;
}

class Program;
struct Sweep;
using Programs = std::vector<std::shared_ptr<const Program>>;

/// The sum of one column over the points of a sweep, or a histogram with that column as the weight.
struct Tally {
    /// A GPU keeps up to this many bins in its fast shared memory. A larger histogram is slower there.
    static constexpr std::size_t most_bins = 512;

    /// The column whose values are added up.
    Column column;
    /// One bin gives a plain sum, and more give a histogram.
    std::size_t bins = 1;
    /// In a histogram, this column holds each point's bin. The bin must be valid wherever `column` is not zero.
    Column bin_column{0};
    /// If set, the tally is the sum of (x[2i] - x[2i + 1])^2, which gives the variance when each stratum has two
    /// points. Every sweep must then have an even number of points.
    bool of_pair_differences = false;
};

/// What a device does with each point of a sweep, and which results it returns.
///
/// The device fills the first columns itself: `place_in_run`, then `given_columns()`, and then `table_start_column()`
/// if the sweeps have tables. A layout must start with these, and kernels must not overwrite them.
struct Recipe {
    /// The first column of every batch. It holds a point's place in its run, counted from 0.
    static constexpr Column place_in_run{0};

    /// The number of columns that the programs need, including those that the device fills.
    std::size_t columns;
    /// The number of given values of each run.
    std::size_t given;
    /// The kernels that each point goes through, in this order.
    Programs programs;
    /// The launch arguments, which are the same for all programs and points. There are at most jit::most_arguments.
    std::vector<double> arguments{};
    std::vector<Tally> tallies{};
    /// The columns that are returned in Sweep::rows.
    ColumnRange kept{};
    /// If set, only the points whose value in this column is not zero return a row. Otherwise all do.
    std::optional<Column> keep_column{};

    /// Whether each sweep brings a table of its own, such as a VEGAS grid, in Sweep::table.
    bool has_tables = false;

    /// If set, the device follows this plan, whose kernels are `programs`. The members above are then not used.
    std::shared_ptr<const lists::Plan> plan{};
    /// A sweep is refused if its lists alone would take more bytes than this at once. It is at most 2^34.
    std::size_t most_list_bytes = std::size_t{1} << 31;

    /// Benchmarks set this limit on the number of points in one launch. Otherwise the device chooses.
    std::optional<std::size_t> points_per_launch{};
    /// The most sweeps of a plan that share their launches. Otherwise the device chooses.
    std::optional<std::size_t> sweeps_per_launch{};
    /// Whether Sweep::times is filled in. This slows a GPU down, since the host then waits for every launch.
    bool is_timed = false;

    /// The columns in which each point finds the given values of its run.
    ColumnRange given_columns() const { return {Column(place_in_run.index() + 1), given}; }
    /// The tables of all sweeps in a launch are joined into jit::launch_table. This column holds the index at which the
    /// table of the point's own sweep starts.
    Column table_start_column() const {
        HEMERA_EXPECT(has_tables);
        return Column(given_columns().first().index() + given);
    }
    /// The number of columns after `place_in_run` that the device fills.
    std::size_t filled_columns() const { return given + (has_tables ? 1 : 0); }
    /// The length of Sweep::sums, which is the number of bins in all tallies.
    std::size_t sums() const;
};

/// The seconds that each part of a timed sweep took.
struct LaunchTimes {
    /// The time to number the points and to fill in their given values.
    double numbering = 0;
    /// The time of each of the recipe's programs, or of each step of its plan.
    std::vector<double> programs{};
    /// On a GPU, the time of copies from and to the host. On the CPU, the time to gather the points that meet a
    /// kernel's condition, and to copy the kept rows.
    double copies = 0;
    double tallies = 0;
};

/// Fills in a sweep's LaunchTimes. Each call adds the time since the last call to one part. The clock does nothing
/// unless the sweep's recipe is timed.
class LaunchClock {
  public:
    /// A device that works asynchronously gives a function `wait`, which returns when all started work is done.
    explicit LaunchClock(Sweep* sweep = nullptr, std::function<void()> wait = {});

    void end(double LaunchTimes::* part) {
        if (times_ != nullptr) times_->*part += lap();
    }
    void end_program(std::size_t program) {
        if (times_ != nullptr) times_->programs[program] += lap();
    }

  private:
    double lap();

    LaunchTimes* times_ = nullptr;
    std::function<void()> wait_;
    Stopwatch clock_;
    double last_lap_ = 0;
};

/// The arrays of one list in host memory. All have the same length.
using ListValues = std::vector<std::vector<double>>;

/// Runs of points that are tallied together, and their results once a device has done them. A device may put many
/// sweeps into one launch, but the results of a sweep never depend on the others.
struct Sweep {
    /// A GPU cannot split a sweep between launches. So a sweep that may go to a GPU has at most this many points.
    static constexpr std::size_t most_points = 1 << 14;

    const Recipe* recipe;
    /// For each run, the number of the sweep's points up to the end of that run. add_run() fills this and `given`.
    std::vector<std::uint32_t> run_ends{};
    /// The given values of the first run, then those of the second, and so on.
    std::vector<double> given{};
    /// This sweep's part of jit::launch_table, if the recipe has tables.
    std::vector<double> table{};

    /// The results of the tallies: the bins of the first, then those of the second, and so on.
    std::vector<double> sums{};
    /// The values of the kept columns, with one row for each kept point, in the order of the points.
    std::vector<double> rows{};
    /// If several sweeps share their launches, the first of them gets the times of all.
    LaunchTimes times{};

    /// The values of each of a plan's inputs and outputs.
    std::vector<ListValues> inputs{};
    std::vector<ListValues> outputs{};
    /// The step of the plan at which the sweep passed Recipe::most_list_bytes. It then has no outputs.
    std::optional<std::size_t> refused_step{};

    std::size_t points() const { return run_ends.empty() ? 0 : run_ends.back(); }
    /// Appends `length` points whose given values are `values`. An empty run is left out.
    void add_run(std::size_t length, std::span<const double> values);
    void add_run(std::size_t length, std::initializer_list<double> values) { add_run(length, std::span(values)); }
};

using Sweeps = std::vector<Sweep*>;

/// Clears the results of all sweeps. Returns those that have work, in groups that have the same recipe and so can
/// share a launch.
std::vector<Sweeps> start_by_recipe(const Sweeps& sweeps);

}  // namespace hemera
