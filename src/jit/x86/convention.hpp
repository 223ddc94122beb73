// The calling convention of the generated routines. They are not functions, but threaded code (Bell, Commun. ACM 16
// (1973) 370): each ends with a jump to the next routine of the schedule. Fixed registers point to all that they need.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "jit/ir/kernel.hpp"
#include "jit/x86/encoder.hpp"

namespace hemera::x86 {

/// All that the code needs to know about one launch. In memory, the addresses of the kernel's tables follow this
/// struct.
struct Frame {
    double* columns;
    const double* end_of_points;
    std::size_t stride_in_bytes;
    /// The workspace starts with the slots for spilled registers, and the slices follow them.
    std::byte* workspace;
    const std::uint64_t* pool;
    /// For each call, the offset of its routine in the code and then its operands. The operand for a slice is its
    /// offset in the workspace in bytes, plus `slice_bias`.
    const std::uint32_t* schedule;
    const void* code;
    /// The bits of the launch's arguments, in the kernel's precision. A step on lists has one more.
    std::array<std::uint64_t, jit::most_arguments + 1> arguments;
};

// The System V ABI preserves these registers, so they survive a call of SLEEF. The first points to the current call's
// operands, and `columns_register` to the current vector of points in the first column.
constexpr Gpr operands_register = rbx;
constexpr Gpr workspace_register = rbp;
constexpr Gpr columns_register = r12;
constexpr Gpr pool_register = r13;
constexpr Gpr frame_register = r14;
constexpr Gpr code_register = r15;

/// The System V ABI makes a function preserve the first six of these registers. Pushing rax as well aligns the stack
/// for calls.
constexpr std::array saved_registers{rbx, rbp, r12, r13, r14, r15, rax};

/// A register that stands for a slice points this many bytes into it. A one-byte offset, which is signed, then reaches
/// twice as many cells.
constexpr std::int32_t slice_bias = 128;

constexpr Operand in_frame(std::size_t offset) {
    return at(frame_register, static_cast<std::int64_t>(offset));
}

/// Writes the end of a routine with that many operands: it steps over them in the schedule, and jumps to the next
/// routine.
inline void jump_to_next_call(Encoder& code, std::size_t operands) {
    const auto skipped = static_cast<std::int64_t>(sizeof(std::uint32_t) * operands);
    code.load_32_bits(rax, at(operands_register, skipped));
    code.load_address(operands_register, at(operands_register, skipped + 4));
    code.add(rax, in_register(code_register));
    code.narrow({0xff}, 4, in_register(rax));  // jmp
}

}  // namespace hemera::x86
