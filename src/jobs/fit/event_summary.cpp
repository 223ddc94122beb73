#include "jobs/fit/event_summary.hpp"

#include <algorithm>
#include <cmath>

namespace hemera {

namespace {

constexpr std::size_t summary_cells = 4096;
constexpr std::size_t moments_per_cell = 4;
constexpr double moment_unit = 0x1p30;
/// With fewer events, the summary would not save much.
constexpr std::uint64_t fewest_summarised_events = 4000;

/// The sums of the powers of the events' distances from the start of a bin, in units of a cell.
struct BinMoments {
    void add_cell(const std::int64_t* sums) {
        const double shift = cells++;
        const auto own = [&](int power) { return static_cast<double>(sums[power]) / (power == 0 ? 1 : moment_unit); };
        count += own(0);
        first += own(1) + shift * own(0);
        second += own(2) + shift * (2 * own(1) + shift * own(0));
        third += own(3) + shift * (3 * own(2) + shift * (3 * own(1) + shift * own(0)));
    }

    /// The nodes lie at the roots of z^2 - (m3 / m2) z - m2 from the mean, with the central moments m2 and m3.
    Matrix nodes() const {
        constexpr double least_variance = 1e-6;
        const double mean = first / count;
        const double variance = second / count - mean * mean;
        if (variance < least_variance) return {{mean, count}};
        const double half_skew = (third / count - mean * (3 * variance + mean * mean)) / variance / 2;
        const double root = std::sqrt(half_skew * half_skew + variance);
        const double upper_share = (root - half_skew) / (2 * root);
        return {{std::max(mean + half_skew - root, 0.0), count * (1 - upper_share)},
                {std::min(mean + half_skew + root, cells), count * upper_share}};
    }

    double cells = 0;
    double count = 0;
    double first = 0;
    double second = 0;
    double third = 0;
};

}  // namespace

bool is_summarisable(const SampleModel& model, const SampleData& data, std::uint64_t events) {
    return !data.binning && data.columns() == 1 && model.axes.size() == 1 && events >= fewest_summarised_events;
}

CellMoments cell_moments(const SampleModel& model, const SampleData& data) {
    const auto [low, high] = *model.columns[0].range;
    const double cells_per_unit = summary_cells / (high - low);
    CellMoments moments(summary_cells * moments_per_cell);
    for (const SampleData::Block& block : data.blocks) {
        for (const double x : std::span(*data.table()).subspan(block.start, block.events)) {
            const double along = (x - low) * cells_per_unit;
            const auto cell = std::clamp<std::int64_t>(static_cast<std::int64_t>(along), 0, summary_cells - 1);
            const double place = along - static_cast<double>(cell);
            std::int64_t* const sums = &moments[cell * moments_per_cell];
            sums[0] += 1;
            sums[1] += static_cast<std::int64_t>(moment_unit * place);
            sums[2] += static_cast<std::int64_t>(moment_unit * place * place);
            sums[3] += static_cast<std::int64_t>(moment_unit * place * place * place);
        }
    }
    return moments;
}

Matrix summary_of(const SampleModel& model, const CellMoments& moments) {
    constexpr double greatest_share_of_a_cell = 0.1;
    const auto [low, high] = *model.columns[0].range;
    const auto count_in = [&](std::size_t cell) { return static_cast<double>(moments[cell * moments_per_cell]); };
    double events = 0;
    for (std::size_t cell = 0; cell < summary_cells; ++cell) events += count_in(cell);
    // A bin ends when it has one part in this many of the cells, or of the events. More events need narrower bins,
    // since they show smaller errors of the summary.
    const double parts = std::clamp(1.6 * std::sqrt(events), 128.0, 2048.0);
    Matrix nodes;
    for (std::size_t cell = 0; cell < summary_cells;) {
        const auto start = static_cast<double>(cell);
        BinMoments bin;
        for (; cell < summary_cells && bin.count * parts < events && bin.cells * parts < summary_cells; ++cell) {
            if (count_in(cell) > greatest_share_of_a_cell * events) return {};
            bin.add_cell(&moments[cell * moments_per_cell]);
        }
        for (const Numbers& node : bin.count > 0 ? bin.nodes() : Matrix())
            nodes.push_back({std::lerp(low, high, (start + node[0]) / summary_cells), node[1]});
    }
    return nodes;
}

}  // namespace hemera
