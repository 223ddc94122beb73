#include "runtime/cpu/list_algorithms.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numeric>
#include <utility>

namespace hemera::lists {

namespace {

template <class Value>
std::span<Value> at_least(std::vector<Value>& storage, std::size_t size) {
    if (storage.size() < size + padding) storage.resize(size + padding);
    return {storage.data(), size};
}

/// Adding 2^52 leaves a whole number in the low bits of a double, which vectorises on every processor.
constexpr double whole_number_shift = 0x1p52;
constexpr std::uint64_t whole_number_bits = (std::uint64_t{1} << 52) - 1;

std::uint64_t to_whole(double value) {
    return std::bit_cast<std::uint64_t>(value + whole_number_shift) & whole_number_bits;
}
double from_whole(std::uint64_t value) {
    return std::bit_cast<double>(value | std::bit_cast<std::uint64_t>(whole_number_shift)) - whole_number_shift;
}

/// Calls visit(i) for each i below `size`, rounded up to a multiple of `padding`. The calls must be independent.
template <class Visit>
[[gnu::always_inline]] inline void for_each_padded(std::size_t size, const Visit& visit) {
    for (std::size_t first = 0; first < size; first += padding) {
#pragma GCC ivdep
#pragma GCC unroll 4
        for (std::size_t i = 0; i < padding; ++i) visit(first + i);
    }
}

HEMERA_FOR_EACH_VECTOR_UNIT void narrow(Values values, std::uint32_t* whole) {
    const double* const from = values.data();
    for_each_padded(values.size(), [=](std::size_t i) { whole[i] = static_cast<std::int32_t>(from[i]); });
}

HEMERA_FOR_EACH_VECTOR_UNIT void widen(std::span<const std::uint32_t> whole, double* values) {
    const std::uint32_t* const from = whole.data();
    for_each_padded(whole.size(), [=](std::size_t i) { values[i] = static_cast<std::int32_t>(from[i]); });
}

/// The number of low bits in which the keys differ. It is 0 if they are in order already.
HEMERA_FOR_EACH_VECTOR_UNIT int unsorted_bits(Values keys) {
    const double* const key = keys.data();
    std::array<std::uint64_t, padding> differing{};
    std::array<std::uint64_t, padding> descents{};
    for_each_padded(keys.size() - 1, [&](std::size_t i) {
        differing[i % padding] |= to_whole(key[i]) ^ to_whole(key[i + 1]);
        descents[i % padding] |= key[i + 1] < key[i] ? 1 : 0;
    });
    const auto any_of = [](const auto& lanes) { return std::reduce(lanes.begin(), lanes.end(), 0UL, std::bit_or()); };
    return any_of(descents) == 0 ? 0 : static_cast<int>(std::bit_width(any_of(differing)));
}

// An entry of the radix sort has up to 32 bits of a key in its upper half, and the key's row in its lower half.
constexpr int entry_shift = 32;
constexpr std::uint64_t row_bits = 0xffffffff;

HEMERA_FOR_EACH_VECTOR_UNIT void make_entries(Values keys, std::uint64_t* entries) {
    const double* const key = keys.data();
    for_each_padded(keys.size(), [=](std::size_t i) { entries[i] = to_whole(key[i]) << entry_shift | i; });
}

HEMERA_FOR_EACH_VECTOR_UNIT void take_entries(std::span<const std::uint64_t> entries, std::uint64_t high_bits,
                                              double* source, double* keys) {
    const std::uint64_t* const entry = entries.data();
    for_each_padded(entries.size(), [=](std::size_t i) {
        source[i] = from_whole(entry[i] & row_bits);
        keys[i] = from_whole(high_bits | entry[i] >> entry_shift);
    });
}

/// Sorts entries by the lowest `bits` of their keys, least significant digit first. `spare` has the same size, and the
/// two may be swapped.
void sort_entries(std::span<std::uint64_t>& entries, std::span<std::uint64_t>& spare, int bits,
                  std::vector<std::uint32_t>& counts) {
    // More buckets than this would outgrow the first cache, or cost more than the entries do.
    const int widest_digit = std::clamp(static_cast<int>(std::bit_width(entries.size())) - 1, 4, 11);
    const int passes = (bits + widest_digit - 1) / widest_digit;
    const int digit_bits = (bits + passes - 1) / passes;
    const std::size_t buckets = std::size_t{1} << digit_bits;
    const auto digit = [buckets](std::uint64_t entry, int shift) { return entry >> shift & (buckets - 1); };
    counts.assign(2 * buckets, 0);
    std::uint32_t* places = counts.data();
    std::uint32_t* next_counts = places + buckets;
    for (const std::uint64_t entry : entries) ++places[digit(entry, entry_shift)];
    for (int pass = 0, shift = entry_shift; pass < passes; ++pass, shift += digit_bits) {
        std::exclusive_scan(places, places + buckets, places, 0U);
        if (pass + 1 == passes) {
            for (const std::uint64_t entry : entries) spare[places[digit(entry, shift)]++] = entry;
        } else {
            for (const std::uint64_t entry : entries) {
                spare[places[digit(entry, shift)]++] = entry;
                ++next_counts[digit(entry, shift + digit_bits)];
            }
        }
        std::fill_n(places, buckets, 0);
        std::swap(places, next_counts);
        std::swap(entries, spare);
    }
}

/// Each tree of the forest `parents` has its first row as its root.
void unite(std::uint32_t* parents, std::uint32_t one, std::uint32_t other) {
    while (parents[one] != one) one = parents[one] = parents[parents[one]];
    while (parents[other] != other) other = parents[other] = parents[parents[other]];
    parents[std::max(one, other)] = std::min(one, other);
}

template <class Combine>
void combine_groups(std::span<const std::uint32_t> groups, const HostAlgorithms::Term& term, double start,
                    const Combine& combine) {
    std::ranges::fill(term.results, start);
    double* const results = term.results.data();
    const std::size_t size = groups.size();
#pragma GCC unroll 4
    for (std::size_t i = 0; i < size; ++i) results[groups[i]] = combine(results[groups[i]], term.values[i]);
}

}  // namespace

HEMERA_FOR_EACH_VECTOR_UNIT void count_up(double first, std::size_t count, double* values) {
    const std::uint64_t start = to_whole(first);
    for_each_padded(count, [=](std::size_t i) { values[i] = from_whole(start + i); });
}

std::span<std::uint32_t> HostAlgorithms::whole_numbers_of(Values values) {
    const std::span<std::uint32_t> whole = at_least(rows_, values.size());
    narrow(values, whole.data());
    return whole;
}

void HostAlgorithms::sort(Values keys, double* source, double* sorted_keys) {
    const int bits = keys.empty() ? 0 : unsorted_bits(keys);
    if (bits == 0) {
        count_up(0, keys.size(), source);
        std::ranges::copy(keys, sorted_keys);
        return;
    }
    const std::span<std::uint64_t> both = at_least(entries_, 2 * keys.size() + padding);
    std::span<std::uint64_t> entries = both.first(keys.size());
    std::span<std::uint64_t> spare = both.last(keys.size());
    make_entries(keys, entries.data());
    sort_entries(entries, spare, std::min(bits, entry_shift), counts_);
    if (bits <= entry_shift) return take_entries(entries, to_whole(keys[0]) & ~row_bits, source, sorted_keys);
    for (std::uint64_t& entry : entries) entry = (to_whole(keys[entry & row_bits]) & ~row_bits) | (entry & row_bits);
    sort_entries(entries, spare, bits - entry_shift, counts_);
    for (const std::uint64_t entry : entries) {
        *source++ = from_whole(entry & row_bits);
        *sorted_keys++ = keys[entry & row_bits];
    }
}

/// Queries mostly come in ascending order. So a group of them is compared, in vectors, with the few keys that follow
/// the last group's. Any other group takes binary searches.
HEMERA_FOR_EACH_VECTOR_UNIT void search(Values keys, Values queries, double* found) {
    constexpr std::size_t keys_at_once = 8;
    constexpr std::size_t most_keys_compared = 256;
    const double* const key = keys.data();
    const std::size_t size = keys.size();
    std::size_t start = 0;
    for (std::size_t first = 0; first < queries.size(); first += padding) {
        const double* const query = queries.data() + first;
        const double before = start == 0 ? -INFINITY : key[start - 1];
        const double last = query[padding - 1];
        std::uint64_t are_outside = start + most_keys_compared < size && key[start + most_keys_compared] < last ? 1 : 0;
        for (std::size_t i = 0; i < padding; ++i)
            are_outside |= (query[i] <= before ? 1 : 0) | (last < query[i] ? 1 : 0);
        if (are_outside != 0) {
            for (std::size_t i = 0; i < padding; ++i)
                found[first + i] = static_cast<double>(std::lower_bound(key, key + size, query[i]) - key);
        } else {
            std::array<std::uint64_t, padding> below{};
            for (std::size_t next = start; next < size && key[next] < last; next += keys_at_once) {
#pragma GCC unroll 8
                for (std::size_t k = 0; k < keys_at_once; ++k)
                    for_each_padded(padding, [&](std::size_t i) { below[i] += key[next + k] < query[i] ? 1 : 0; });
            }
            for_each_padded(padding,
                            [&](std::size_t i) { found[first + i] = from_whole(std::min(start + below[i], size)); });
        }
        start = to_whole(found[first + padding - 1]);
    }
}

/// The first neighbours that point backwards form a forest, which takes no branches. Only the other edges need a union.
void HostAlgorithms::components(const std::vector<Values>& neighbours, double* labels) {
    const std::span<std::uint32_t> parents = at_least(parents_, neighbours[0].size());
    for (const Values& edges : neighbours) {
        const std::span<std::uint32_t> others = whole_numbers_of(edges);
        if (&edges == neighbours.data()) {
            for (std::uint32_t row = 0; row < parents.size(); ++row) {
                parents[row] = row;
                parents[row] = parents[std::min(row, others[row])];
            }
        }
        for (std::uint32_t row = 0; row < parents.size(); ++row) {
            if (parents[row] != parents[others[row]]) unite(parents.data(), row, others[row]);
        }
    }
    for (std::uint32_t& parent : parents) parent = parents[parent];
    widen(parents, labels);
}

void HostAlgorithms::reduce(Values groups, const std::vector<Term>& terms) {
    using enum Reduce::Operation;
    const std::span<const std::uint32_t> rows = whole_numbers_of(groups);
    for (const Term& term : terms) {
        switch (term.operation) {
            case count: combine_groups(rows, term, 0, [](double total, double /*value*/) { return total + 1; }); break;
            case sum: combine_groups(rows, term, 0, std::plus()); break;
            case least: combine_groups(rows, term, INFINITY, [](double a, double b) { return b < a ? b : a; }); break;
            case greatest:
                combine_groups(rows, term, -INFINITY, [](double a, double b) { return b > a ? b : a; });
                break;
        }
    }
}

}  // namespace hemera::lists
