#include "device/host_device.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <utility>

namespace hemera {

namespace {

/// Even, so that no pair of points is torn apart.
constexpr std::size_t points_per_batch = 512;

/// Without a branch, since zeros come at random.
std::span<const std::uint32_t> list_non_zero(const double* values, std::size_t first, std::size_t end,
                                             std::vector<std::uint32_t>& room) {
    room.resize(std::max(room.size(), end));
    std::uint32_t* next = room.data();
    for (auto point = static_cast<std::uint32_t>(first); point < end; ++point) {
        *next = point;
        next += std::bit_cast<std::uint64_t>(values[point]) << 1 != 0 ? 1 : 0;
    }
    return {room.data(), next};
}

/// The part of a sweep that lies in the batch.
struct Piece {
    Sweep* sweep;
    std::size_t first;
    std::size_t end;
};

class HostQueue : public Queue {
  public:
    explicit HostQueue(const Device& device) : device_(device) {}

    void start(const Sweeps& sweeps) override { groups_ = start_by_recipe(sweeps); }

    bool advance(const std::function<void()>& /*wake*/) override {
        for (const Sweeps& sweeps : groups_) run(sweeps);
        groups_.clear();
        return true;
    }

  private:
    void run(const Sweeps& sweeps) {
        const Recipe& recipe = *sweeps[0]->recipe;
        std::size_t left = 0;
        for (const Sweep* sweep : sweeps) left += sweep->points();
        auto sweep = sweeps.begin();
        filled_with_.clear();
        for (std::size_t done = 0; left > 0; left -= batch_.size()) {
            if (const std::size_t size = std::min(left, points_per_batch);
                size != batch_.size() || filled_with_.empty()) {
                batch_.reshape(recipe.columns, size);
                filled_with_.assign(recipe.filled_columns(), NAN);
            }
            std::vector<Piece> pieces;
            table_.clear();
            for (std::size_t filled = 0; filled < batch_.size(); filled = pieces.back().end) {
                const std::size_t count = std::min(batch_.size() - filled, (*sweep)->points() - done);
                make_points(pieces.emplace_back(Piece{*sweep, filled, filled + count}), done);
                done = (done + count) % (*sweep)->points();
                if (done == 0) ++sweep;
            }
            batch_.table = table_;
            for (const auto& program : recipe.programs) program->on(device_).run(batch_, recipe.arguments);
            for (const Piece& piece : pieces) {
                add_tallies(piece);
                keep_rows(piece);
            }
        }
    }

    /// `done` points of the sweep came before the piece.
    void make_points(const Piece& piece, std::size_t done) {
        const std::vector<std::uint32_t>& ends = piece.sweep->run_ends;
        const std::size_t given = piece.sweep->recipe->given;
        auto run = static_cast<std::size_t>(std::ranges::upper_bound(ends, done) - ends.begin());
        for (std::size_t at = piece.first; at < piece.end; ++run) {
            const std::size_t count = std::min(ends[run] - done, piece.end - at);
            std::iota(batch_[0] + at, batch_[0] + at + count, static_cast<int>(done - (run == 0 ? 0 : ends[run - 1])));
            for (std::size_t k = 0; k < given; ++k) fill(k, piece.sweep->given[run * given + k], at, at + count);
            at += count;
            done += count;
        }
        if (!piece.sweep->recipe->has_tables) return;
        fill(given, static_cast<double>(table_.size()), piece.first, piece.end);
        table_.insert(table_.end(), piece.sweep->table.begin(), piece.sweep->table.end());
    }

    /// Kernels leave the given columns alone, so one that already has the value throughout is not written again.
    void fill(std::size_t given, double value, std::size_t first, std::size_t end) {
        if (filled_with_[given] == value) return;
        // The first run of a batch fills the whole column, in the hope that the others have the same value.
        std::fill(batch_[1 + given] + first, batch_[1 + given] + (first == 0 ? batch_.size() : end), value);
        filled_with_[given] = first == 0 ? value : NAN;
    }

    /// Strictly in the order of the points, so that it does not matter where a batch ends.
    void add_tallies(const Piece& piece) {
        double* sums = piece.sweep->sums.data();
        std::optional<std::size_t> listed;
        std::span<const std::uint32_t> points;
        for (const Tally& tally : piece.sweep->recipe->tallies) {
            const double* values = batch_[tally.column];
            const double* bins = batch_[tally.bin_column];
            if (tally.bins > 1) {
                if (std::exchange(listed, tally.column) != tally.column)
                    points = list_non_zero(values, piece.first, piece.end, non_zero_);
                for (const std::uint32_t i : points) sums[static_cast<int>(bins[i])] += values[i];
            } else if (tally.of_pair_differences) {
                for (std::size_t i = piece.first; i < piece.end; i += 2)
                    *sums += (values[i] - values[i + 1]) * (values[i] - values[i + 1]);
            } else {
                *sums = std::accumulate(values + piece.first, values + piece.end, *sums);
            }
            sums += tally.bins;
        }
    }

    void keep_rows(const Piece& piece) {
        const Recipe& recipe = *piece.sweep->recipe;
        for (std::size_t i = piece.first; i < piece.end && recipe.kept > 0; ++i) {
            if (recipe.keep_column && batch_[*recipe.keep_column][i] == 0) continue;
            for (std::size_t k = 0; k < recipe.kept; ++k) piece.sweep->rows.push_back(batch_[recipe.first_kept + k][i]);
        }
    }

    const Device& device_;
    std::vector<Sweeps> groups_;
    Batch batch_;
    /// For each given column: the value that it has throughout, or NaN.
    std::vector<double> filled_with_;
    std::vector<std::uint32_t> non_zero_;
    std::vector<double> table_;
};

}  // namespace

void HostProgram::run(Batch& batch, std::span<const double> arguments) const {
    thread_local std::vector<std::uint32_t> chosen;
    const std::size_t count =
        kernel_.condition ? list_non_zero(batch[*kernel_.condition], 0, batch.size(), chosen).size() : batch.size();
    if (count == 0) return;
    if (count == batch.size()) return run_every_point(batch, arguments);

    thread_local Batch dense;
    const std::uint32_t* const points = chosen.data();
    dense.reshape(batch.columns(), count);
    dense.table = batch.table;
    for (const std::uint32_t column : kernel_.input_columns) {
        std::transform(points, points + count, dense[column],
                       [from = batch[column]](auto point) { return from[point]; });
    }
    run_every_point(dense, arguments);
    for (const std::uint32_t column : kernel_.output_columns) {
        for (std::size_t i = 0; i < count; ++i) batch[column][points[i]] = dense[column][i];
    }
}

std::unique_ptr<Queue> HostDevice::make_queue() {
    return std::make_unique<HostQueue>(*this);
}

}  // namespace hemera
