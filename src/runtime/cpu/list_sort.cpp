#include "runtime/cpu/list_sort.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

namespace hemera::lists {

namespace {

// An entry has up to 32 bits of a key in its upper half, and the key's row in its lower half.
constexpr int entry_shift = 32;
constexpr std::uint64_t row_bits = 0xffffffff;

constexpr int place_bits = 7;
/// A bucket is ranked if it has at most this many entries, whose keys and places fit into 31 bits.
constexpr std::size_t most_ranked = 1 << place_bits;
/// More buckets than this would outgrow the level-1 cache.
constexpr int widest_digit = 11;

/// Makes the entries, and returns the number of low bits in which the keys differ. That is 0 if they are in order.
HEMERA_FOR_EACH_VECTOR_UNIT int make_entries(Values keys, std::uint64_t* entries) {
    const double* const key = keys.data();
    std::uint64_t differing = 0;
    std::uint64_t descents = 0;
    const std::size_t size = (keys.size() + padding - 1) / padding * padding;
#pragma GCC ivdep
    for (std::size_t i = 0; i < size; ++i) {
        const std::uint64_t own = to_whole(key[i]);
        const std::uint64_t next = to_whole(key[i + 1]);
        entries[i] = own << entry_shift | i;
        differing |= own ^ next;
        descents |= next - own;
    }
    return descents >> 63 == 0 ? 0 : static_cast<int>(std::bit_width(differing));
}

HEMERA_FOR_EACH_VECTOR_UNIT void take_entries(std::span<const std::uint64_t> entries, std::uint64_t high_bits,
                                              double* source, double* keys) {
    const std::uint64_t* const entry = entries.data();
    for_each_padded(entries.size(), [=](std::size_t i) {
        source[i] = from_whole(entry[i] & row_bits);
        keys[i] = from_whole(high_bits | entry[i] >> entry_shift);
    });
}

/// `to` may be the place of the entries themselves.
HEMERA_FOR_EACH_VECTOR_UNIT void sort_by_ranks(std::span<const std::uint64_t> entries, int bits, std::uint64_t* to) {
    using Eight [[gnu::vector_size(32)]] = std::int32_t;
    constexpr std::size_t at_once = 2 * padding;
    std::array<std::uint64_t, most_ranked> copies;
    std::array<std::int32_t, most_ranked> keys;
    std::array<std::int32_t, most_ranked> ranks;
    const std::uint64_t* const entry = entries.data();
    const std::uint32_t key_bits = (1U << bits) - 1;
    for (std::size_t first = 0; first < entries.size(); first += at_once) {
        for_each_padded(at_once, [&](std::size_t i) {
            copies[first + i] = entry[first + i];
            keys[first + i] = static_cast<std::int32_t>(
                (static_cast<std::uint32_t>(entry[first + i] >> entry_shift) & key_bits) << place_bits |
                static_cast<std::uint32_t>(first + i));
        });
    }
    for (std::size_t first = 0; first < entries.size(); first += at_once) {
        std::array<Eight, 4> own;
        std::array<Eight, 4> below{};
        std::memcpy(&own, &keys[first], sizeof own);
        for (const std::int32_t other : std::span(keys).first(entries.size())) {
#pragma GCC unroll 4
            for (std::size_t k = 0; k < own.size(); ++k) below[k] -= other < own[k];
        }
        std::memcpy(&ranks[first], &below, sizeof below);
    }
    for (std::size_t i = 0; i < entries.size(); ++i) to[ranks[i]] = copies[i];
}

/// Copies the entries into the buckets of their digit, which starts at bit `shift`. The second number of each of
/// `places` is then the end of its bucket.
///
/// Neighbouring entries often share their bucket. The two halves have their own counters, so that each can go on while
/// the other waits for one.
void distribute(std::span<const std::uint64_t> from, int shift, std::span<std::array<std::uint32_t, 2>> places,
                std::uint64_t* to) {
    constexpr std::size_t block = 64;
    const std::size_t half = from.size() / 2;
    const auto take_place = [&](std::size_t i, std::size_t side) {
        return places[from[side * half + i] >> shift & (places.size() - 1)][side]++;
    };
    const bool is_odd = from.size() % 2 != 0;
    std::ranges::fill(places, std::array<std::uint32_t, 2>{});
    for (std::size_t i = 0; i < half; ++i) {
        take_place(i, 0);
        take_place(i, 1);
    }
    if (is_odd) take_place(half, 1);
    std::uint32_t total = 0;
    for (auto& [early, late] : places) {
        total += std::exchange(early, total);
        total += std::exchange(late, total);
    }
    // A block gets all its places first, since later loads would wait for the address of each store.
    for (std::size_t first = 0; first < half; first += block) {
        const std::size_t count = std::min(block, half - first);
        std::array<std::array<std::uint32_t, 2>, block> taken;
        for (std::size_t i = 0; i < count; ++i) taken[i] = {take_place(first + i, 0), take_place(first + i, 1)};
        for (std::size_t i = 0; i < count; ++i) {
            to[taken[i][0]] = from[first + i];
            to[taken[i][1]] = from[half + first + i];
        }
    }
    if (is_odd) to[take_place(half, 1)] = from.back();
}

}  // namespace

void HostSorter::sort_entries(std::span<std::uint64_t> from, std::uint64_t* other, int bits, bool changes_place) {
    if (from.size() <= 1 || bits == 0) {
        if (changes_place) std::ranges::copy(from, other);
        return;
    }
    if (from.size() <= most_ranked && bits + place_bits < 32)
        return sort_by_ranks(from, bits, changes_place ? other : from.data());
    // The buckets are to have about 16 entries.
    const int digit_bits =
        std::min({bits, std::max(static_cast<int>(std::bit_width(from.size())) - 4, 4), widest_digit});
    const int shift = entry_shift + bits - digit_bits;
    const std::size_t buckets = std::size_t{1} << digit_bits;
    std::array<std::array<std::uint32_t, 2>, 1 << widest_digit> places;
    distribute(from, shift, std::span(places).first(buckets), other);
    for (std::size_t bucket = 0, first = 0; bucket < buckets; first = places[bucket++][1]) {
        if (places[bucket][1] > first)
            sort_entries({other + first, other + places[bucket][1]}, from.data() + first, bits - digit_bits,
                         !changes_place);
    }
}

void HostSorter::sort(Values keys, double* source, double* sorted_keys) {
    const std::span<std::uint64_t> both = at_least(entries_, 2 * keys.size() + padding);
    const std::span<std::uint64_t> entries = both.first(keys.size());
    std::uint64_t* const spare = both.last(keys.size()).data();
    const int bits = make_entries(keys, entries.data());
    sort_entries(entries, spare, std::min(bits, entry_shift), /*changes_place=*/false);
    if (bits > 0 && bits <= entry_shift)
        return take_entries(entries, to_whole(keys[0]) & ~row_bits, source, sorted_keys);
    if (bits > entry_shift) {
        for (std::uint64_t& entry : entries)
            entry = (to_whole(keys[entry & row_bits]) & ~row_bits) | (entry & row_bits);
        sort_entries(entries, spare, bits - entry_shift, /*changes_place=*/false);
    }
    for (const std::uint64_t entry : entries) {
        *source++ = from_whole(entry & row_bits);
        *sorted_keys++ = keys[entry & row_bits];
    }
}

}  // namespace hemera::lists
