#include "runtime/gpu/list_primitives.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

namespace hemera::gpu {

namespace {

/// The lowest bit of each digit, for the fewest digits that cover all of `bits`.
std::vector<std::size_t> digits_covering(std::uint64_t bits) {
    std::vector<std::size_t> shifts;
    while (bits != 0) {
        shifts.push_back(static_cast<std::size_t>(std::countr_zero(bits)));
        bits &= ~(((std::uint64_t{1} << digit_bits) - 1) << shifts.back());
    }
    return shifts;
}

}  // namespace

ListPrimitives::ListPrimitives(const Module& module, std::size_t threads, ListStream target)
    : module_(module), threads_(threads), target_(std::move(target)) {}

void ListPrimitives::launch(ListKernel kernel, std::size_t threads, const std::vector<Argument>& arguments) const {
    if (threads > 0)
        stream().launch({module_, static_cast<std::size_t>(kernel), blocks_for(threads, threads_), threads_},
                        arguments);
}

std::size_t ListPrimitives::tiles_of(std::size_t rows) const {
    return blocks_for(rows, threads_ * tile_rows_per_thread);
}

void ListPrimitives::fill(const DeviceArray& values, double first, double step) const {
    launch(ListKernel::fill, values.rows, {values.rows, first, step, values.memory});
}

void ListPrimitives::copy(std::span<const Copy> arrays, const Stretch& stretch) const {
    for (std::size_t first = 0; first < arrays.size(); first += arrays_per_copy) {
        const std::size_t count = std::min(arrays_per_copy, arrays.size() - first);
        std::vector<Argument> arguments{stretch.rows, count, static_cast<double>(stretch.from_row),
                                        static_cast<double>(stretch.to_row)};
        for (std::size_t k = 0; k < arrays_per_copy; ++k) {
            const Copy& array = arrays[first + std::min(k, count - 1)];
            arguments.insert(arguments.end(), {array.from, array.to});
        }
        launch(ListKernel::copy, stretch.rows, arguments);
    }
}

void ListPrimitives::number_parts(const DeviceArray& ends, const DeviceArray& part) const {
    launch(ListKernel::count_keys_below, part.rows, {part.rows, ends.memory, ends.rows, 1.0, part.memory});
}

void ListPrimitives::prefix_sum(const DeviceArray& values, const Memory& sums, const Memory& total) const {
    const std::size_t tiles = tiles_of(values.rows);
    const Buffer starts = take(tiles);
    if (tiles > 1) {
        launch(ListKernel::sum_tiles, tiles * threads_, {values.rows, values.memory, starts->memory});
        prefix_sum({starts->memory, tiles}, starts->memory, total);
    }
    launch(ListKernel::scan_tiles, tiles * threads_, {values.rows, values.memory, starts->memory, sums, total});
}

void ListPrimitives::list_flagged(const DeviceArray& flags, const Memory& places, const Memory& source) const {
    launch(ListKernel::list_flagged, flags.rows, {flags.rows, flags.memory, places, source});
}

void ListPrimitives::survey(const DeviceArray& keys, const Memory& survey) const {
    fill({survey, sizeof(KeySurvey) / sizeof(double)}, 0, 0);
    launch(ListKernel::survey_keys, tiles_of(keys.rows) * threads_, {keys.rows, keys.memory, survey});
}

void ListPrimitives::sort(const DeviceArray& keys, std::uint64_t bits, const Memory& source,
                          const Memory& sorted_keys) const {
    const std::vector<std::size_t> shifts = digits_covering(bits);
    if (shifts.empty()) {
        fill({source, keys.rows}, 0, 1);
        return copy(std::array{Copy{keys.memory, sorted_keys}}, {keys.rows});
    }
    const std::size_t tiles = tiles_of(keys.rows);
    const Buffer counts = take(tiles << digit_bits);
    const Buffer total = take(1);
    const std::size_t spare_rows = shifts.size() > 1 ? keys.rows : 0;
    const Buffer spare_keys = take(spare_rows);
    const Buffer spare_source = take(spare_rows);
    Memory from_keys = keys.memory;
    Memory from_source = keys.memory;
    for (std::size_t pass = 0; pass < shifts.size(); ++pass) {
        // The passes write to the results and to the spare arrays in turn, and the last one to the results.
        const bool is_to_spare = (shifts.size() - pass) % 2 == 0;
        const Memory& to_keys = is_to_spare ? spare_keys->memory : sorted_keys;
        const Memory& to_source = is_to_spare ? spare_source->memory : source;
        launch(ListKernel::count_digits, tiles * threads_, {keys.rows, from_keys, shifts[pass], counts->memory});
        prefix_sum({counts->memory, tiles << digit_bits}, counts->memory, total->memory);
        launch(ListKernel::move_by_digit, tiles * threads_,
               {keys.rows, from_keys, shifts[pass], counts->memory, std::size_t{pass == 0}, from_source, to_keys,
                to_source});
        from_keys = to_keys;
        from_source = to_source;
    }
}

void ListPrimitives::search(const DeviceArray& keys, const DeviceArray& queries, const Memory& found) const {
    launch(ListKernel::search, queries.rows, {queries.rows, keys.memory, keys.rows, queries.memory, found});
}

void ListPrimitives::components(std::span<const Memory> neighbours, const DeviceArray& labels) const {
    const Buffer parents = take((labels.rows + 1) / 2);
    launch(ListKernel::plant_trees, labels.rows, {labels.rows, neighbours[0], parents->memory});
    for (const Memory& edges : neighbours)
        launch(ListKernel::join_trees, labels.rows, {labels.rows, edges, parents->memory});
    launch(ListKernel::label_trees, labels.rows, {labels.rows, parents->memory, labels.memory});
}

void ListPrimitives::reduce(const DeviceArray& groups, bool is_ordered, std::size_t count,
                            std::span<const Term> terms) const {
    if (count == 0) return;
    const Buffer order = take(is_ordered ? 0 : groups.rows);
    const Buffer sorted_copy = take(is_ordered ? 0 : groups.rows);
    if (!is_ordered) sort(groups, std::bit_ceil(count) - 1, order->memory, sorted_copy->memory);
    const Memory& sorted = is_ordered ? groups.memory : sorted_copy->memory;
    const Buffer starts = take(count + 1);
    launch(ListKernel::count_keys_below, count + 1, {count + 1, sorted, groups.rows, 0.0, starts->memory});
    for (std::size_t first = 0; first < terms.size(); first += terms_per_launch) {
        const std::size_t taken = std::min(terms_per_launch, terms.size() - first);
        std::vector<Argument> arguments{count, starts->memory, std::size_t{is_ordered}, order->memory, taken};
        for (std::size_t k = 0; k < terms_per_launch; ++k) {
            const Term& term = terms[first + std::min(k, taken - 1)];
            arguments.insert(arguments.end(), {static_cast<std::size_t>(term.operation), term.values, term.results});
        }
        launch(ListKernel::reduce_short, taken * blocks_for(count, threads_) * threads_, arguments);
        if (groups.rows <= longest_short_group) continue;
        arguments[0] = sorted;
        launch(ListKernel::reduce_long, taken * blocks_for(groups.rows, longest_short_group) * threads_, arguments);
    }
}

}  // namespace hemera::gpu
