// The dialect of C with 128-bit vector types (see printer.hpp). It serves the processors for which Hemera writes no
// machine code itself: ARM, and x86 without AVX2.
#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace hemera::jit {

/// The number of doubles in a vector of SSE4.2 or NEON. Such a vector holds twice as many floats.
constexpr std::size_t c_vector_width = 2;

/// What a printed routine gets besides its operands. The printed source declares the same struct.
struct CpuFrame {
    /// The address, in the first column, of the first point of the current vector.
    double* columns;
    std::size_t stride;
    const double* arguments;
    const double* const* tables;
};

/// A compiled routine. It works on one vector of points, and returns the address of the next call. The operand
/// for a slice is that slice's distance from `workspace`, in doubles.
using CpuRoutine = const std::uint32_t* (*)(double* workspace, const double* parameters, const std::uint32_t* operands,
                                            const CpuFrame* frame);

/// What all routines of a C file have in common. The members are those of a Kernel.
struct CpuArithmetic {
    bool is_single_precision = false;
    bool is_exact = false;

    auto operator<=>(const CpuArithmetic&) const = default;
};

/// Returns the start of a C file, which defines all that print_statements() needs.
std::string cpu_prelude(CpuArithmetic arithmetic);

/// Wraps the printed statements of a routine with that many operands in a function of the type CpuRoutine.
std::string cpu_function(std::string_view name, std::string_view statements, std::size_t operands);

}  // namespace hemera::jit
