#include "runtime/gpu/primitives.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace hemera::gpu {

namespace {

/// The kernels of the source below, in the order in which they are looked up.
enum Primitive : std::uint8_t { make_points_kernel, choose_kernel, tally_kernel, pack_kernel, sample_kernel };

constexpr std::string_view primitives_source = R"(
#define COLUMNS GLOBAL double* columns, u32 stride, u32 points
#define COLUMN(k) (columns + (u64)(k) * stride)
#define INDEX (BLOCK * THREADS + THREAD)

KERNEL(THREADS, 1) make_points(COLUMNS, GLOBAL const u32* run_ends, u32 runs, GLOBAL const double* given, u32 count) {
    const u32 point = INDEX;
    if (point >= points) return;
    /* A binary search finds the run that the point belongs to. */
    u32 run = 0;
    for (u32 last = runs - 1; run < last;) {
        const u32 middle = (run + last) / 2;
        if (run_ends[middle] <= point) run = middle + 1; else last = middle;
    }
    COLUMN(0)[point] = point - (run == 0 ? 0 : run_ends[run - 1]);
    for (u32 k = 0; k < count; ++k) COLUMN(1 + k)[point] = given[(u64)run * count + k];
}

KERNEL(THREADS, 1) choose(COLUMNS, u32 all, u32 column, GLOBAL u32* chosen) {
    const u32 point = INDEX;
    if (point < points && (all || COLUMN(column)[point] != 0)) chosen[1 + h_count(chosen)] = point;
}

/* One block computes one tally of one sweep. No two threads add to one number, so nothing depends on timing. */
KERNEL(THREADS, 1) tally(COLUMNS, GLOBAL const u32* sweep_ends, GLOBAL const u32* tallies, u32 count,
                         GLOBAL double* sums, u32 sums_per_sweep) {
    SHARED double partial[MOST_BINS];
    const u32 sweep = BLOCK / count;
    GLOBAL const u32* words = tallies + BLOCK % count * WORDS_PER_TALLY;
    GLOBAL const double* values = COLUMN(words[0]);
    GLOBAL const double* bin_of = COLUMN(words[2]);
    GLOBAL double* result = sums + (u64)sweep * sums_per_sweep + words[4];
    const u32 bins = words[1];
    const u32 of_pair_differences = words[3];
    const u32 first = sweep == 0 ? 0 : sweep_ends[sweep - 1];
    const u32 end = sweep_ends[sweep];
    double sum = 0;
    if (bins > MOST_BINS) {
        for (u32 bin = THREAD; bin < bins; bin += THREADS) result[bin] = 0;
        for (u32 i = first; i < end; ++i) {
            if (values[i] == 0) continue;
            const u32 bin = (u32)bin_of[i];
            if (bin % THREADS == THREAD && bin < bins) result[bin] += values[i];
        }
    } else if (bins > 1) {
        for (u32 bin = THREAD; bin < bins; bin += THREADS) partial[bin] = 0;
        for (u32 i = first; i < end; ++i) {
            if (values[i] == 0) continue;
            const u32 bin = (u32)bin_of[i];
            if (bin % THREADS == THREAD && bin < bins) partial[bin] += values[i];
        }
        for (u32 bin = THREAD; bin < bins; bin += THREADS) result[bin] = partial[bin];
    } else if (of_pair_differences) {
        for (u32 i = first + 2 * THREAD; i < end; i += 2 * THREADS) {
            sum += (values[i] - values[i + 1]) * (values[i] - values[i + 1]);
        }
    } else {
        for (u32 i = first + THREAD; i < end; i += THREADS) sum += values[i];
    }
    partial[THREAD] = sum;
    BARRIER;
    if (bins == 1 && THREAD == 0) {
        for (u32 i = 1; i < THREADS; ++i) sum += partial[i];
        *result = sum;
    }
}

KERNEL(THREADS, 1) pack(COLUMNS, GLOBAL const u32* chosen, u32 first_column, u32 count, GLOBAL double* rows) {
    if (INDEX >= chosen[0]) return;
    const u32 point = chosen[1 + INDEX];
    GLOBAL double* row = rows + (u64)INDEX * (1 + count);
    row[0] = point;
    for (u32 k = 0; k < count; ++k) row[1 + k] = COLUMN(first_column + k)[point];
}

KERNEL(THREADS, 1) sample(COLUMNS, GLOBAL const u32* chosen, u32 of_all, u32 wanted, u32 count, GLOBAL double* rows) {
    if (INDEX >= wanted) return;
    const u32 total = of_all ? points : chosen[0];
    const u32 taken = total < wanted ? total : wanted;
    GLOBAL double* row = rows + (u64)INDEX * (1 + count);
    row[0] = -1;
    if (INDEX >= taken) return;
    const u32 entry = taken > 1 ? (u32)((u64)INDEX * (total - 1) / (taken - 1)) : 0;
    const u32 point = of_all ? entry : chosen[1 + entry];
    row[0] = point;
    for (u32 k = 0; k < count; ++k) row[1 + k] = COLUMN(k)[point];
}
)";

}  // namespace

TallyWords words_of(const Tally& tally, std::size_t first_sum) {
    HEMERA_EXPECT(tally.bins >= 1);
    const auto word = [](std::size_t number) { return static_cast<std::uint32_t>(number); };
    return {word(tally.column.index()), word(tally.bins), word(tally.bin_column.index()),
            tally.of_pair_differences ? 1U : 0U, word(first_sum)};
}

Primitives::Primitives(Driver& driver)
    : threads_per_block_(std::min<std::size_t>(64, driver.properties().block_limits.threads)),
      module_(driver.compile(fmt::format("{}#define THREADS {}\n#define MOST_BINS {}\n#define WORDS_PER_TALLY {}{}",
                                         driver.properties().dialect.prelude, threads_per_block_, Tally::most_bins,
                                         std::tuple_size_v<TallyWords>, primitives_source),
                             {"make_points", "choose", "tally", "pack", "sample"}, {})) {}

Launch Primitives::with_threads(std::size_t kernel, std::size_t count) const {
    return {*module_, kernel, (count + threads_per_block_ - 1) / threads_per_block_, threads_per_block_};
}

void Primitives::make_points(Stream& stream, const DeviceColumns& columns, const DeviceRuns& runs) const {
    HEMERA_EXPECT(runs.count > 0);
    stream.launch(
        with_threads(make_points_kernel, columns.points),
        {columns.memory, columns.stride, columns.points, runs.ends, runs.count, runs.given, runs.given_per_run});
}

void Primitives::choose(Stream& stream, const DeviceColumns& columns, std::optional<Column> condition,
                        const Memory& chosen) const {
    stream.clear_first_word(chosen);
    stream.launch(with_threads(choose_kernel, columns.points),
                  {columns.memory, columns.stride, columns.points, std::size_t{!condition},
                   condition.value_or(Column(0)).index(), chosen});
}

void Primitives::tally(Stream& stream, const DeviceColumns& columns, const DeviceTallies& tallies) const {
    stream.launch({*module_, tally_kernel, tallies.sweeps * tallies.count, threads_per_block_},
                  {columns.memory, columns.stride, columns.points, tallies.sweep_ends, tallies.words, tallies.count,
                   tallies.sums, tallies.sums_per_sweep});
}

void Primitives::pack(Stream& stream, const DeviceColumns& columns, const Memory& chosen, ColumnRange kept,
                      const Memory& rows) const {
    stream.launch(with_threads(pack_kernel, columns.points),
                  {columns.memory, columns.stride, columns.points, chosen, kept.first().index(), kept.size(), rows});
}

void Primitives::sample(Stream& stream, const DeviceColumns& columns, const PointChoice& choice, std::size_t wanted,
                        ColumnRange copied, const Memory& rows) const {
    HEMERA_EXPECT(copied.first() == Column(0));
    stream.launch(with_threads(sample_kernel, wanted), {columns.memory, columns.stride, columns.points, choice.chosen,
                                                        std::size_t{choice.takes_all}, wanted, copied.size(), rows});
}

}  // namespace hemera::gpu
