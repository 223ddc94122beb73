// Translates a kernel straight into AVX2 or AVX-512 machine code. This needs no compiler, and takes about as long as
// tracing did. Each vector register holds one value of 4 or 8 points, or of twice as many in single precision.
//
// Each routine goes through these stages:
//
// 1. Instruction selection (instruction.hpp, selection.cpp) replaces each node by vector instructions on any number of
//    values. Constants go to a pool in memory, and elementary functions become calls of SLEEF.
// 2. Scheduling (overlap.cpp) reorders the instructions, so that slow divisions and roots overlap.
// 3. The routine writer (routine_writer.hpp) goes through the instructions once. It asks the register allocator
//    (registers.hpp) where each value is, which spills values to memory when the registers run out.
// 4. The encoder (encoder.hpp) turns each instruction and its registers into bytes.
//
// At run time, a short loop takes one vector of points after another through the kernel's schedule. convention.hpp says
// how the routines find their operands and each other.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "jit/ir/batch.hpp"
#include "jit/ir/kernel.hpp"

namespace hemera::x86 {

/// Copies code into executable memory. The pages are never writable and executable at once.
std::shared_ptr<std::uint8_t> executable(const std::vector<std::uint8_t>& code);

/// The executable code of one kernel. Many threads may run it at once.
class MachineCode {
  public:
    /// `lanes` is the number of doubles in a vector: 4 for AVX2, or 8 for AVX-512.
    MachineCode(const jit::Kernel& kernel, std::size_t lanes);

    /// The code of a kernel that differs from this one only in the values of its parameters and in its tables.
    MachineCode with_parameters(const std::vector<double>& parameters) const;

    /// Runs the kernel on a batch that is not empty, up to the end of its last vector. `tables` holds the address of
    /// each of the kernel's tables. The processor must have the instructions.
    void run(Batch& batch, std::span<const double> arguments, std::span<const double* const> tables) const;

  private:
    bool is_single_;
    std::size_t points_per_vector_;
    std::shared_ptr<std::uint8_t> code_;
    std::vector<std::uint64_t> pool_;
    std::vector<std::uint32_t> schedule_;
    std::size_t workspace_doubles_ = 0;
};

}  // namespace hemera::x86
