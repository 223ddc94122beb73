#include "runtime/gpu/list_primitives_source.hpp"

#include <ranges>
#include <utility>

#include <fmt/ranges.h>

#include "jit/lists/list_plan.hpp"

namespace hemera::gpu {

namespace {

constexpr std::string_view plain_kernels = R"(
#define IN GLOBAL const double* __restrict
#define OUT GLOBAL double* __restrict
#define INDEX (BLOCK * THREADS + THREAD)
#define TILE (THREADS * ITEMS)

KERNEL(THREADS, 1) fill(u32 rows, double first, double step, OUT values) {
    if (INDEX < rows) values[INDEX] = first + step * INDEX;
}

#define COPY_PARAMETERS(k) , IN from##k, OUT to##k
#define COPY(k) if (k < arrays) to##k[(u64)to_row + INDEX] = from##k[(u64)from_row + INDEX];
KERNEL(THREADS, 1) copy(u32 rows, u32 arrays, double from_row, double to_row EACH_COPY(COPY_PARAMETERS)) {
    if (INDEX >= rows) return;
    EACH_COPY(COPY)
}

INLINE u32 count_below(GLOBAL const double* keys, u32 size, double query) {
    u32 below = 0;
    while (below < size) {
        const u32 middle = below + (size - below) / 2;
        if (keys[middle] < query) below = middle + 1; else size = middle;
    }
    return below;
}

/* A search whose queries are the whole numbers from `first` on. */
KERNEL(THREADS, 1) count_keys_below(u32 rows, IN keys, u32 size, double first, OUT found) {
    if (INDEX < rows) found[INDEX] = count_below(keys, size, first + INDEX);
}

KERNEL(THREADS, 1) search(u32 rows, IN keys, u32 size, IN queries, OUT found) {
    if (INDEX < rows) found[INDEX] = count_below(keys, size, queries[INDEX]);
}
)";

// Scans add whole numbers below 2^53, which is exact in any order.
constexpr std::string_view scan_kernels = R"(
/* One unused cell after every RUN keeps threads that each read a run of cells in different banks. */
#define RUN 16
#define PADDED(i) ((i) + (i) / RUN)
#define SCAN_CELLS (PADDED(THREADS) + THREADS / RUN + 1)

/* Returns the sum of the values of the block's earlier threads. All threads must call it. */
INLINE double sum_before(double value, IN_SHARED double* cells) {
    IN_SHARED double* const run_sums = cells + PADDED(THREADS);
    cells[PADDED(THREAD)] = value;
    BARRIER;
    if (THREAD * RUN < THREADS) {
        double sum = 0;
        for (u32 i = THREAD * RUN; i < THREAD * RUN + RUN && i < THREADS; ++i) {
            const double next = cells[PADDED(i)];
            cells[PADDED(i)] = sum;
            sum += next;
        }
        run_sums[THREAD] = sum;
    }
    BARRIER;
    double before = cells[PADDED(THREAD)];
    for (u32 run = 0; run < THREAD / RUN; ++run) before += run_sums[run];
    return before;
}

KERNEL(THREADS, 1) sum_tiles(u32 rows, IN values, OUT sums) {
    SHARED double cells[SCAN_CELLS];
    double own = 0;
    for (u32 k = 0; k < ITEMS; ++k) {
        const u32 row = BLOCK * TILE + k * THREADS + THREAD;
        if (row < rows) own += values[row];
    }
    const double before = sum_before(own, cells);
    if (THREAD == THREADS - 1) sums[BLOCK] = before + own;
}

/* The sums may take the place of the values. Only a launch of one block writes the total. */
KERNEL(THREADS, 1) scan_tiles(u32 rows, GLOBAL const double* values, GLOBAL const double* tile_starts, GLOBAL double* sums,
                              GLOBAL double* total) {
    SHARED double cells[SCAN_CELLS];
    SHARED double tile[PADDED(TILE)];
    for (u32 k = 0; k < ITEMS; ++k) {
        const u32 i = k * THREADS + THREAD;
        tile[PADDED(i)] = BLOCK * TILE + i < rows ? values[BLOCK * TILE + i] : 0;
    }
    BARRIER;
    double own = 0;
    for (u32 k = 0; k < ITEMS; ++k) own += tile[PADDED(THREAD * ITEMS + k)];
    double sum = sum_before(own, cells) + (BLOCKS > 1 ? tile_starts[BLOCK] : 0);
    for (u32 k = 0; k < ITEMS; ++k) {
        const double next = tile[PADDED(THREAD * ITEMS + k)];
        tile[PADDED(THREAD * ITEMS + k)] = sum;
        sum += next;
    }
    if (BLOCKS == 1 && THREAD == THREADS - 1) *total = sum;
    BARRIER;
    for (u32 k = 0; k < ITEMS; ++k) {
        const u32 i = k * THREADS + THREAD;
        if (BLOCK * TILE + i < rows) sums[BLOCK * TILE + i] = tile[PADDED(i)];
    }
}

KERNEL(THREADS, 1) list_flagged(u32 rows, IN flags, IN places, OUT source) {
    if (INDEX < rows && flags[INDEX] != 0) source[(u32)places[INDEX]] = INDEX;
}
)";

// A radix sort that starts at the least significant digit. Each block orders its tile in shared memory first, so that
// it writes each digit's rows side by side (Satish, Harris and Garland, IPDPS 2009).
constexpr std::string_view sort_kernels = R"(
#define DIGITS (1u << DIGIT_BITS)
#define DIGIT_OF(key) ((u32)((u64)(key) >> shift) & (DIGITS - 1))
#define HALF_BITS (DIGIT_BITS / 2)
#define HALF_DIGITS (1u << HALF_BITS)
/* An entry holds a row's digit above its place in the tile. */
#define PLACE_BITS 16

/* Two words get the bits in which any keys differ, and a third whether any key is below the one before it. */
KERNEL(THREADS, 1) survey_keys(u32 rows, IN keys, GLOBAL u32* words) {
    SHARED u32 own[3];
    for (u32 i = THREAD; i < 3; i += THREADS) own[i] = 0;
    BARRIER;
    u64 differing = 0;
    u32 descends = 0;
    for (u32 k = 0; k < ITEMS; ++k) {
        const u32 row = BLOCK * TILE + k * THREADS + THREAD;
        if (row == 0 || row >= rows) continue;
        differing |= (u64)keys[row] ^ (u64)keys[row - 1];
        descends |= keys[row] < keys[row - 1];
    }
    h_set_bits(&own[0], (u32)differing);
    h_set_bits(&own[1], (u32)(differing >> 32));
    h_set_bits(&own[2], descends);
    BARRIER;
    for (u32 i = THREAD; i < 3; i += THREADS) h_set_bits(words + i, own[i]);
}

KERNEL(THREADS, 1) count_digits(u32 rows, IN keys, u32 shift, OUT counts) {
    SHARED u32 own[DIGITS];
    for (u32 digit = THREAD; digit < DIGITS; digit += THREADS) own[digit] = 0;
    BARRIER;
    for (u32 k = 0; k < ITEMS; ++k) {
        const u32 row = BLOCK * TILE + k * THREADS + THREAD;
        if (row < rows) h_count(&own[DIGIT_OF(keys[row])]);
    }
    BARRIER;
    for (u32 digit = THREAD; digit < DIGITS; digit += THREADS) counts[(u64)digit * BLOCKS + BLOCK] = own[digit];
}

/* Orders a tile's entries stably by half a digit. Each thread counts ITEMS successive entries in counters of its own. */
INLINE void order_tile(IN_SHARED u32* entries, u32 shift, IN_SHARED u32* counters, IN_SHARED double* cells) {
#define COUNTER_OF(entry) counters[PADDED(((entry) >> shift) % HALF_DIGITS * THREADS + THREAD)]
    u32 own[ITEMS];
    for (u32 k = 0; k < HALF_DIGITS; ++k) counters[PADDED(k * THREADS + THREAD)] = 0;
    for (u32 k = 0; k < ITEMS; ++k) {
        own[k] = entries[PADDED(THREAD * ITEMS + k)];
        ++COUNTER_OF(own[k]);
    }
    BARRIER;
    u32 sum = 0;
    for (u32 k = 0; k < HALF_DIGITS; ++k) sum += counters[PADDED(THREAD * HALF_DIGITS + k)];
    u32 place = (u32)sum_before(sum, cells);
    for (u32 k = 0; k < HALF_DIGITS; ++k) {
        const u32 count = counters[PADDED(THREAD * HALF_DIGITS + k)];
        counters[PADDED(THREAD * HALF_DIGITS + k)] = place;
        place += count;
    }
    BARRIER;
    for (u32 k = 0; k < ITEMS; ++k) {
        place = COUNTER_OF(own[k])++;
        entries[PADDED(place)] = own[k];
    }
    BARRIER;
}

/* The rows beyond the end get the last digit, and so stay behind all others. */
KERNEL(THREADS, 1) move_by_digit(u32 rows, IN keys, u32 shift, IN starts, u32 is_first_pass, IN sources, OUT moved_keys,
                                 OUT moved_sources) {
    SHARED double cells[SCAN_CELLS];
    SHARED u32 entries[PADDED(TILE)];
    SHARED u32 counters[PADDED(HALF_DIGITS * THREADS)];
    SHARED u32 offsets[DIGITS];
    const u32 first = BLOCK * TILE;
    for (u32 k = 0; k < ITEMS; ++k) {
        const u32 i = k * THREADS + THREAD;
        entries[PADDED(i)] = (first + i < rows ? DIGIT_OF(keys[first + i]) : DIGITS - 1) << PLACE_BITS | i;
    }
    BARRIER;
    order_tile(entries, PLACE_BITS, counters, cells);
    order_tile(entries, PLACE_BITS + HALF_BITS, counters, cells);
    for (u32 k = 0; k < ITEMS; ++k) {
        const u32 i = k * THREADS + THREAD;
        const u32 digit = entries[PADDED(i)] >> PLACE_BITS;
        if (i == 0 || digit != entries[PADDED(i - 1)] >> PLACE_BITS)
            offsets[digit] = (u32)starts[(u64)digit * BLOCKS + BLOCK] - i;
    }
    BARRIER;
    for (u32 k = 0; k < ITEMS; ++k) {
        const u32 i = k * THREADS + THREAD;
        const u32 row = first + entries[PADDED(i)] % (1u << PLACE_BITS);
        const u32 place = offsets[entries[PADDED(i)] >> PLACE_BITS] + i;
        if (row >= rows) continue;
        moved_keys[place] = keys[row];
        moved_sources[place] = is_first_pass ? row : sources[row];
    }
}
)";

// A union-find without locks, after ECL-CC (Jaiganesh and Burtscher, HPDC 2018). A parent always comes before its
// child. So the shape of a tree depends on timing, but its root is always its first row.
constexpr std::string_view component_kernels = R"(
INLINE u32 root_of(u32 row, volatile GLOBAL u32* parents) {
    for (u32 parent = parents[row]; parent != row;) {
        const u32 grandparent = parents[parent];
        if (grandparent != parent) parents[row] = grandparent;
        row = parent;
        parent = grandparent;
    }
    return row;
}

KERNEL(THREADS, 1) plant_trees(u32 rows, IN neighbours, GLOBAL u32* parents) {
    if (INDEX < rows) parents[INDEX] = neighbours[INDEX] < INDEX ? (u32)neighbours[INDEX] : INDEX;
}

KERNEL(THREADS, 1) join_trees(u32 rows, IN neighbours, GLOBAL u32* parents) {
    if (INDEX >= rows) return;
    u32 one = INDEX;
    u32 other = (u32)neighbours[INDEX];
    while (one != other) {
        one = root_of(one, parents);
        other = root_of(other, parents);
        const u32 earlier = one < other ? one : other;
        const u32 later = one < other ? other : one;
        if (one == other || h_compare_and_swap(parents + later, later, earlier) == later) return;
    }
}

KERNEL(THREADS, 1) label_trees(u32 rows, GLOBAL u32* parents, OUT labels) {
    if (INDEX < rows) labels[INDEX] = root_of(INDEX, parents);
}
)";

// The rows of group g are order[starts[g]] up to order[starts[g + 1]], or those places themselves if `is_ordered`.
// Successive blocks take the same rows, each for one of the terms.
constexpr std::string_view reduce_kernels = R"(
#define TERM_PARAMETERS(k) , u32 operation##k, IN values##k, OUT results##k
#define REDUCTION IN starts, u32 is_ordered, IN order, u32 terms EACH_TERM(TERM_PARAMETERS)
#define TAKE_TERM(k) if (BLOCK % terms == k) { operation = operation##k; values = values##k; results = results##k; }
#define TAKE_OWN_TERM u32 operation = 0; GLOBAL const double* values = 0; GLOBAL double* results = 0; EACH_TERM(TAKE_TERM)
#define VALUE(i) values[is_ordered ? (i) : (u32)order[i]]
#define INFINITE as_double((u64)0x7ff << 52)
#define NEUTRAL (operation == LEAST ? INFINITE : operation == GREATEST ? -INFINITE : 0)

INLINE double combined(u32 operation, double so_far, double value) {
    if (operation == SUM) return so_far + value;
    return (operation == LEAST ? value < so_far : value > so_far) ? value : so_far;
}

/* Several values are loaded ahead, so that only the arithmetic waits for the row before. */
INLINE double combined_in_order(u32 i, u32 end, u32 is_ordered, GLOBAL const double* order, u32 operation,
                                GLOBAL const double* values) {
    double result = NEUTRAL;
    for (; end - i >= ITEMS; i += ITEMS) {
        double next[ITEMS];
        for (u32 k = 0; k < ITEMS; ++k) next[k] = VALUE(i + k);
        for (u32 k = 0; k < ITEMS; ++k) result = combined(operation, result, next[k]);
    }
    for (; i < end; ++i) result = combined(operation, result, VALUE(i));
    return result;
}

KERNEL(THREADS, 1) reduce_short(u32 groups, REDUCTION) {
    TAKE_OWN_TERM
    const u32 group = BLOCK / terms * THREADS + THREAD;
    if (group >= groups) return;
    const u32 first = (u32)starts[group];
    const u32 end = (u32)starts[group + 1];
    if (operation == COUNT) {
        results[group] = end - first;
    } else if (end - first <= SHORT_GROUP) {
        results[group] = combined_in_order(first, end, is_ordered, order, operation, values);
    }
}

/* Each block looks at one row in SHORT_GROUP, and takes the long group in which that is the first such row. Its threads
   share the work if the order cannot matter: for extremes, and for whole numbers whose magnitudes add up to less than
   2^53. */
KERNEL(THREADS, 1) reduce_long(IN sorted_groups, REDUCTION) {
    SHARED double partial[THREADS];
    SHARED double magnitudes[THREADS];
    TAKE_OWN_TERM
    const u32 row = BLOCK / terms * SHORT_GROUP;
    const u32 group = (u32)sorted_groups[row];
    const u32 first = (u32)starts[group];
    const u32 end = (u32)starts[group + 1];
    const int is_taken = operation != COUNT && end - first > SHORT_GROUP && row - first < SHORT_GROUP;
    double result = NEUTRAL;
    double magnitude = 0;
    for (u32 i = first + THREAD; is_taken && i < end; i += THREADS) {
        const double value = VALUE(i);
        result = combined(operation, result, value);
        magnitude += value == floor(value) ? fabs(value) : INFINITE;
    }
    partial[THREAD] = result;
    magnitudes[THREAD] = magnitude;
    BARRIER;
    if (!is_taken || THREAD != 0) return;
    for (u32 i = 1; i < THREADS; ++i) {
        result = combined(operation, result, partial[i]);
        magnitude += magnitudes[i];
    }
    const int needs_order = operation == SUM && !(magnitude < 0x1p53);
    results[group] = needs_order ? combined_in_order(first, end, is_ordered, order, operation, values) : result;
}
)";

}  // namespace

jit::ListSources::File list_primitives_source(const Properties& properties) {
    using Operation = lists::Reduce::Operation;
    std::string text(properties.dialect.prelude);
    const auto define = [&](std::string_view name, auto value) {
        text += fmt::format("#define {} {}u\n", name, static_cast<std::size_t>(value));
    };
    define("THREADS", list_primitive_threads(properties));
    define("ITEMS", tile_rows_per_thread);
    define("DIGIT_BITS", digit_bits);
    define("SHORT_GROUP", longest_short_group);
    define("COUNT", Operation::count);
    define("SUM", Operation::sum);
    define("LEAST", Operation::least);
    define("GREATEST", Operation::greatest);
    for (const auto& [name, count] : {std::pair("EACH_COPY", arrays_per_copy), {"EACH_TERM", terms_per_launch}})
        text += fmt::format("#define {}(F) F({})\n", name, fmt::join(std::views::iota(std::size_t{0}, count), ") F("));
    for (const std::string_view part : {plain_kernels, scan_kernels, sort_kernels, component_kernels, reduce_kernels})
        text += part;
    return {
        text,
        {"fill", "copy", "count_keys_below", "sum_tiles", "scan_tiles", "list_flagged", "survey_keys", "count_digits",
         "move_by_digit", "search", "plant_trees", "join_trees", "label_trees", "reduce_short", "reduce_long"}};
}

}  // namespace hemera::gpu
