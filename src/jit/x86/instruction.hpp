// Vector instructions before they have registers, and the two passes that make and order them (see machine_code.hpp).
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "jit/ir/kernel.hpp"
#include "jit/x86/encoder.hpp"

namespace hemera::x86 {

/// Names the result of an instruction by that instruction's index.
using Value = std::uint32_t;

/// The shape of an instruction, which tells the routine writer how to give it registers. The comments say what the
/// fields `operand` and `offset` hold.
enum class Form : std::uint8_t {
    // These values lie in memory. They take no instruction until they are used.
    cell,       // operand: the slice; offset: the cell in it
    number,     // offset: the place in the constant pool
    parameter,  // operand: the parameter
    argument,   // offset: the index of the launch argument

    unary,
    binary,
    commutative,
    /// The result is a b + c. The opcode is that of the form 132, such as vfmadd132pd.
    fused,
    compare,
    /// The inputs are a mask, the value where it is set, and the value elsewhere.
    blend,
    shift,
    call,         // offset: the place of the function's address in the constant pool
    gather,       // operand: the table; offset: what is added to the index
    stream,       // operand: the table; offset: what is added to the index
    broadcast,    // operand: the table; offset: what is added to the index
    read_column,  // operand: the column

    write_cell,    // operand: the slice; offset: the cell in it
    write_column,  // operand: the column
    guard,
    repeat,  // offset: the length of the loop in the schedule
};

/// One step of a routine. Its inputs are the results of earlier instructions. Unlike the inputs of a node, they carry
/// no signs.
struct Instruction {
    Form form;
    Opcode opcode{};
    std::optional<std::uint8_t> immediate{};
    std::uint8_t input_count = 0;
    std::array<Value, 3> input{};
    std::uint32_t operand = 0;
    std::uint32_t offset = 0;
    /// Whether the result takes many times as long as that of a multiply-add.
    bool is_slow = false;

    std::span<const Value> inputs() const { return std::span(input).first(input_count); }
    bool lies_in_memory() const { return form < Form::unary; }
};

using Instructions = std::vector<Instruction>;

constexpr std::uint64_t bits_in_precision(double number, bool is_single) {
    return is_single ? std::bit_cast<std::uint32_t>(static_cast<float>(number)) : std::bit_cast<std::uint64_t>(number);
}

/// The constants and function addresses that the code reads, in eight bytes each. The kernel's parameters come first.
class ConstantPool {
  public:
    ConstantPool(const std::vector<double>& parameters, bool is_single);

    std::uint64_t bits_of(double number) const { return bits_in_precision(number, is_single_); }
    /// Returns the index of an entry with these bits, and adds it if it is new.
    std::uint32_t place_of(std::uint64_t bits);
    const std::vector<std::uint64_t>& entries() const { return entries_; }

  private:
    bool is_single_;
    std::vector<std::uint64_t> entries_;
    std::unordered_map<std::uint64_t, std::uint32_t> places_;
};

/// Chooses the instructions for a routine's nodes. If the routine is called only once, `operands` are those of that
/// call. Otherwise they are null.
Instructions select_instructions(const jit::Routine& routine, const std::uint32_t* operands, const Encoder& target,
                                 ConstantPool& pool);

/// Reorders the instructions, so that the users of a division, root or call wait while other such work can be started.
Instructions with_latency_hidden(const Instructions& instructions);

}  // namespace hemera::x86
