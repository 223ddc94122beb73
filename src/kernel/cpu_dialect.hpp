#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace hemera::kernel {

struct InstructionSet {
    std::string_view name;
    /// Doubles a vector. It holds twice as many floats.
    std::size_t lanes;
    std::vector<std::string> compiler_flags;
    /// The ending of SLEEF's function names.
    std::string_view sleef_suffix;
};

/// Those that this processor runs, the widest first.
std::vector<InstructionSet> host_instruction_sets();

/// What a printed routine gets beside its operands. The printed source declares the same.
struct CpuFrame {
    double* columns;  // at the first point of the vector
    std::size_t stride;
    const double* arguments;
    const double* const* tables;
};

/// Runs one vector of points and returns the end of its operands. A block operand counts doubles from `workspace`.
using CpuRoutine = const std::uint32_t* (*)(double* workspace, const double* parameters, const std::uint32_t* operands,
                                            const CpuFrame* frame);

/// The start of a C file: the dialect of print_statements() on vector types.
std::string cpu_prelude(const InstructionSet& instructions, bool single_precision);

/// A CpuRoutine around printed statements.
std::string cpu_function(std::string_view name, std::string_view statements, std::size_t operands);

}  // namespace hemera::kernel
