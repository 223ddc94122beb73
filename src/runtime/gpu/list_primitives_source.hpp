// The fixed GPU kernels for the steps of a plan on lists. list_primitives.hpp launches them.
#pragma once

#include <cstddef>
#include <cstdint>

#include "jit/printers/list_source.hpp"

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
/// One launch copies at most this many arrays.
constexpr std::size_t arrays_per_copy = 16;
/// A group of up to this many rows is reduced by one thread, and a longer one by a block.
constexpr std::size_t longest_short_group = 256;

/// `threads` is the size of a block. It is a power of two, up to 256.
jit::ListSources::File list_primitives_source(const jit::GpuDialect& dialect, std::size_t threads);

}  // namespace hemera::gpu
