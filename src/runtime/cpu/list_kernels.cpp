#include "runtime/cpu/list_kernels.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "core/support/interrupt.hpp"
#include "runtime/cpu/list_algorithms.hpp"

namespace hemera::lists {

namespace {

constexpr std::size_t rows_per_batch = 512;
constexpr std::size_t word_bits = 64;

/// The vectors of a test of pairs. Each has one row, and the partners from its first one on.
struct PairVectors {
    /// A range writes this many vectors, however many it needs, so that its length causes no mispredicted branch.
    static constexpr std::size_t written_at_once = 8;

    std::array<std::uint32_t, rows_per_batch + written_at_once> rows;
    std::array<std::uint32_t, rows_per_batch + written_at_once> first_partners;
    std::size_t size = 0;
    /// The row whose range comes next, and the number of its partners that have been listed.
    std::size_t row = 0;
    std::int32_t partners_done = 0;
};

/// Adds vectors of 2^lane_bits partners until there are at least `wanted`, or the ranges are used up.
HEMERA_FOR_EACH_VECTOR_UNIT void list_vectors(Values first, Values end, int lane_bits, std::size_t wanted,
                                              PairVectors& vectors) {
    constexpr auto at_once = static_cast<std::int32_t>(PairVectors::written_at_once);
    std::size_t size = vectors.size;
    std::size_t row = vectors.row;
    std::int32_t done = vectors.partners_done;
    while (size < wanted && row < first.size()) {
        const std::int32_t start = static_cast<std::int32_t>(first[row]) + done;
        const std::int32_t needed = (static_cast<std::int32_t>(end[row]) - start + (1 << lane_bits) - 1) >> lane_bits;
        for (std::int32_t i = 0; i < at_once; ++i) vectors.rows[size + i] = static_cast<std::uint32_t>(row);
        for (std::int32_t i = 0; i < at_once; ++i) vectors.first_partners[size + i] = start + (i << lane_bits);
        if (needed > at_once) [[unlikely]] {
            size += at_once;
            done += at_once << lane_bits;
        } else {
            size += static_cast<std::size_t>(needed & ~(needed >> 31));
            done = 0;
            ++row;
        }
    }
    vectors.size = size;
    vectors.row = row;
    vectors.partners_done = done;
}

/// Each vector writes the lanes of the widest one, and the next vector overwrites those that it does not have.
HEMERA_FOR_EACH_VECTOR_UNIT void fill_lanes(const PairVectors& vectors, std::size_t count, std::size_t lanes,
                                            double* __restrict rows, double* __restrict partners) {
    constexpr std::array<double, 8> steps{0, 1, 2, 3, 4, 5, 6, 7};
    for (std::size_t v = 0; v < count; ++v, rows += lanes, partners += lanes) {
        const double row = static_cast<std::int32_t>(vectors.rows[v]);
        const double first = static_cast<std::int32_t>(vectors.first_partners[v]);
        for (std::size_t i = 0; i < steps.size(); ++i) rows[i] = row;
        for (std::size_t i = 0; i < steps.size(); ++i) partners[i] = first + steps[i];
    }
}

/// Writes the places of the values that are not zero, and returns their number. It reads whole words of 64 values.
HEMERA_FOR_EACH_VECTOR_UNIT std::size_t places_of_passed(const double* values, std::size_t size,
                                                         std::uint32_t* places) {
    constexpr std::size_t written_at_once = 8;
    std::uint32_t* next = places;
    for (std::uint32_t first = 0; first < size; first += word_bits) {
        std::uint64_t bits = 0;
#pragma GCC unroll 16
        for (std::size_t i = 0; i < word_bits; ++i) bits |= static_cast<std::uint64_t>(values[first + i] != 0) << i;
        if (size - first < word_bits) bits &= (std::uint64_t{1} << (size - first)) - 1;
        std::uint32_t* place = std::exchange(next, next + std::popcount(bits));
        do {
#pragma GCC unroll 8
            for (std::size_t i = 0; i < written_at_once; ++i, bits &= bits - 1)
                *place++ = first + std::countr_zero(bits);
        } while (bits != 0);
    }
    return static_cast<std::size_t>(next - places);
}

}  // namespace

void HostKernels::bind(const KernelCall& call, const Recipe& recipe, const ListSizes& sizes, std::size_t results) {
    program_ = &static_cast<const HostProgram&>(recipe.programs[call.kernel]->on(device_));
    tables_.clear();
    for (const std::optional<ArrayId>& array : call.tables) {
        tables_.push_back(array ? Values(arrays_[*array].data(), arrays_[*array].size() + padding)
                                : Values(*program_->kernel().tables[tables_.size()]));
    }
    arguments_.clear();
    for (const ListId list : call.sizes) arguments_.push_back(static_cast<double>(sizes[list]));
    // The spare column lets the last result be read in whole words.
    batch_.reshape(call.result_column(results).index() + 1, rows_per_batch);
    batch_.bound_tables = tables_;
}

void HostKernels::run_on_rows(const KernelCall& call, std::size_t first, std::size_t count) {
    batch_.reshape(batch_.columns(), count);
    count_up(static_cast<double>(first), count, batch_[row_column]);
    for (std::size_t i = 0; i < call.loaded.size(); ++i)
        std::ranges::copy(arrays_[call.loaded[i]].subspan(first, count), batch_[Column(first_loaded_column + i)]);
    program_->run_every_point(batch_, arguments_);
}

void HostKernels::map(const Map& map, const Recipe& recipe, const ListSizes& sizes) {
    bind(map.call, recipe, sizes, map.results.size());
    const std::size_t rows = sizes[map.list];
    for (std::size_t first = 0; first < rows; first += rows_per_batch) {
        run_on_rows(map.call, first, std::min(rows_per_batch, rows - first));
        for (std::size_t i = 0; i < map.results.size(); ++i) {
            if (const std::optional<ArrayId> array = map.results[i])
                std::copy_n(batch_[map.call.result_column(i)], batch_.size(), arrays_.reserve(*array, rows) + first);
        }
    }
}

/// Appends the batch's points that have passed the test to arrays of `rows` rows, and returns their new size.
std::size_t HostKernels::append_passed(const KernelCall& test, std::size_t rows, ArrayId source,
                                       std::optional<ArrayId> partner) {
    std::array<std::uint32_t, rows_per_batch + word_bits> places;
    const std::size_t passed = places_of_passed(batch_[test.result_column(0)], batch_.size(), places.data());
    const double* const batch_rows = batch_[row_column];
    const double* const batch_partners = batch_[partner_column];
    double* const sources = arrays_.reserve(source, rows + passed, rows) + rows;
    if (partner) {
        double* const partners = arrays_.reserve(*partner, rows + passed, rows) + rows;
        for (std::size_t i = 0; i < passed; ++i) {
            sources[i] = batch_rows[places[i]];
            partners[i] = batch_partners[places[i]];
        }
    } else {
        for (std::size_t i = 0; i < passed; ++i) sources[i] = batch_rows[places[i]];
    }
    return rows + passed;
}

std::size_t HostKernels::choose(const Choose& choose, const Recipe& recipe, const ListSizes& sizes, std::size_t room) {
    bind(choose.test, recipe, sizes, 1);
    const std::size_t rows = sizes[choose.list];
    std::size_t chosen = 0;
    for (std::size_t first = 0; first < rows && chosen <= room; first += rows_per_batch) {
        run_on_rows(choose.test, first, std::min(rows_per_batch, rows - first));
        chosen = append_passed(choose.test, chosen, choose.source, std::nullopt);
    }
    return chosen;
}

/// A vector holds one row and successive partners, so the kernel reads both sides without gathering.
std::size_t HostKernels::expand(const Expand& expand, const Recipe& recipe, const ListSizes& sizes, std::size_t room) {
    constexpr std::size_t batches_between_interrupts = 1 << 14;
    bind(expand.test, recipe, sizes, 1);
    const std::size_t lanes = device_.vector_width();
    const std::size_t vectors_per_batch = rows_per_batch / lanes;
    PairVectors vectors;
    std::size_t pairs = 0;
    for (std::size_t batches = 1; pairs <= room; ++batches) {
        if (batches % batches_between_interrupts == 0) throw_if_interrupted();
        list_vectors(arrays_[expand.first], arrays_[expand.end], std::countr_zero(lanes), vectors_per_batch, vectors);
        const std::size_t count = std::min(vectors.size, vectors_per_batch);
        if (count == 0) break;
        batch_.reshape(batch_.columns(), count * lanes);
        fill_lanes(vectors, count, lanes, batch_[row_column], batch_[partner_column]);
        program_->run_every_point(batch_, arguments_);
        pairs = append_passed(expand.test, pairs, expand.source, expand.partner);
        vectors.size -= count;
        for (auto* list : {vectors.rows.data(), vectors.first_partners.data()})
            std::copy_n(list + count, vectors.size, list);
    }
    return pairs;
}

}  // namespace hemera::lists
