// Writes the machine code of one routine, in a single pass that also allocates its registers.
#pragma once

#include <cstddef>
#include <cstdint>

#include "jit/x86/instruction.hpp"

namespace hemera::x86 {

/// Appends the routine to `code`, and returns the number of slots that it needs for spilled vectors. `operands` has the
/// same meaning as in select_instructions().
std::size_t write_routine(const Instructions& instructions, const std::uint32_t* operands, std::size_t operand_count,
                          Encoder& code);

/// Writes the reads and writes of columns that do not lie in a batch. It may use rax.
class ColumnWriter {
  public:
    virtual ~ColumnWriter() = default;
    virtual void read(std::uint32_t operand, unsigned result) = 0;
    virtual void write(std::uint32_t operand, unsigned value) = 0;
    /// Notes that other code writes to rax.
    virtual void forget_rax() = 0;
};

/// Appends a routine without cells or calls as the body of a caller's loop, and returns what write_routine() does. Of
/// the general-purpose registers, it writes only to rax and to r8 to r11.
std::size_t write_loop_body(const Instructions& instructions, const std::uint32_t* operands, ColumnWriter& columns,
                            Encoder& code);

}  // namespace hemera::x86
