// Small loops over the arrays of lists, in a form that the compiler turns into vector instructions.
#pragma once

#include <bit>
#include <cstdint>
#include <span>
#include <vector>

#include "jit/lists/list_plan.hpp"

// A function with this mark is compiled for each kind of x86 vector unit, and the loader picks the best.
#if defined(__x86_64__) && !defined(__clang__)
#define HEMERA_FOR_EACH_VECTOR_UNIT [[gnu::target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")]]
#else
#define HEMERA_FOR_EACH_VECTOR_UNIT
#endif

namespace hemera::lists {

/// An array that is followed by `padding` copies of its last value.
using Values = std::span<const double>;

/// Returns that many places of scratch memory, which have padding too.
template <class Value>
std::span<Value> at_least(std::vector<Value>& storage, std::size_t size) {
    if (storage.size() < size + 2 * padding) storage.resize(size + 2 * padding);
    return {storage.data(), size};
}

/// Adding 2^52 leaves a whole number in the low bits of a double, which vectorises on every processor.
constexpr double whole_number_shift = 0x1p52;

inline std::uint64_t to_whole(double value) {
    return std::bit_cast<std::uint64_t>(value + whole_number_shift) & ((std::uint64_t{1} << 52) - 1);
}
inline double from_whole(std::uint64_t value) {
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

/// These write whole groups of `padding` values.
void fill_padded(std::span<double> values, double value);
void narrow(Values values, std::int32_t* whole);
void widen(std::span<const std::int32_t> whole, double* values);

}  // namespace hemera::lists
