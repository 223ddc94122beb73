// The fixed GPU kernels for the steps of a plan on lists. list_primitives.hpp launches them.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "jit/printers/list_source.hpp"
#include "runtime/gpu/driver.hpp"

namespace hemera::gpu {

/// The kernels, in the order of the file's names.
enum class ListKernel : std::uint8_t {
    fill,
    copy,
    count_keys_below,
    sum_tiles,
    scan_tiles,
    list_flagged,
    survey_keys,
    count_digits,
    move_by_digit,
    search,
    plant_trees,
    join_trees,
    label_trees,
    reduce_short,
    reduce_long,
};

/// A tile is the part of an array that one block scans or sorts. It has this many rows for each thread.
constexpr std::size_t tile_rows_per_thread = 8;
/// One pass of a sort orders the keys by this many of their bits.
constexpr std::size_t digit_bits = 8;
/// One launch copies at most this many arrays, or reduces this many terms.
constexpr std::size_t arrays_per_copy = 16;
constexpr std::size_t terms_per_launch = 8;
/// A group of up to this many rows is reduced by one thread, and a longer one by a block.
constexpr std::size_t longest_short_group = 1024;

/// The threads of each block. The more there are, the longer are the runs of rows that a sort writes side by side.
inline std::size_t list_primitive_threads(const Properties& properties) {
    return std::min<std::size_t>(256, properties.block_limits.threads);
}

jit::ListSources::File list_primitives_source(const Properties& properties);

}  // namespace hemera::gpu
