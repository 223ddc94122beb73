// Allocates the vector registers of a routine while its instructions are written. When no register is free, the value
// whose next use is furthest away is spilled to a slot in memory (Belady, IBM Syst. J. 5 (1966) 78).
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <limits>
#include <queue>
#include <utility>
#include <vector>

#include "jit/x86/convention.hpp"
#include "jit/x86/instruction.hpp"

namespace hemera::x86 {

/// Knows where each value is, and writes the loads and stores that move it.
class RegisterAllocator {
  public:
    static constexpr std::uint32_t never = std::numeric_limits<std::uint32_t>::max();

    /// If the routine is called only once, `operands` are those of that call. Otherwise they are null.
    /// General-purpose registers, if it may take them, point at slices and slots.
    RegisterAllocator(const Instructions& instructions, const std::uint32_t* operands, Encoder& code,
                      bool may_take_general_registers);

    /// Call these before and after writing each instruction. In between, next_use() looks past that instruction, and
    /// the registers that it has taken are not given away.
    void begin(Value instruction);
    void end(Value instruction);

    /// Whether the value is in a register.
    bool holds(Value value) const { return locations_[value].reg != no_register; }
    std::uint32_t next_use(Value value) const { return locations_[value].next_use; }
    /// Whether an instruction can read the value straight from memory, without taking a register.
    bool is_addressable(Value value) const;

    /// Returns the value's register, and loads the value first if it has none.
    unsigned load(Value value);
    void copy(unsigned to, Value value);
    /// Returns the value's register, or its address if an instruction can read it from there. This may write to rax.
    Operand operand(Value value);
    /// Returns the value's address, and spills the value first if it has none. This may write to rax.
    Operand memory(Value value);

    /// Returns a register that the current instruction does not use otherwise.
    unsigned spare();
    /// Returns a register for the result. It may be that of an input, so the instruction must read all inputs before it
    /// writes.
    unsigned result(Value instruction);
    /// Notes that the instruction writes its result to that register. The old value is spilled if it is needed again.
    unsigned overwrite(unsigned reg, Value instruction);
    /// Whether overwriting the value's register loses nothing that a spare one would not.
    bool is_expendable(Value value) const;
    /// Notes that the instruction has stored the value in a cell, so that it never needs to be spilled.
    void note_stored(Value value, Value instruction) { locations_[value].home = instruction; }

    /// A call overwrites all vector registers. store_all() spills the values that are needed again, and forget_all()
    /// then marks the registers as free.
    void store_all();
    void forget_all();

    /// Points general-purpose registers at the most used slices. This is needed at the start of the routine, and after
    /// each call.
    void point_at_slices();
    /// Returns the address of the cell that an instruction reads or writes. This may write to rax.
    Operand cell(const Instruction& instruction);
    std::size_t spilled_vectors() const { return slots_; }

  private:
    static constexpr std::uint8_t no_register = 0xff;
    static constexpr Value nothing = never;

    struct Location {
        std::uint32_t next_use = never;
        /// The slot that the value has been spilled to, if any.
        std::uint32_t slot = never;
        /// An instruction that says where the value lies in memory.
        Value home = nothing;
        std::uint8_t reg = no_register;
    };

    void choose_slice_registers();
    bool is_in_memory(Value value) const {
        return locations_[value].home != nothing || locations_[value].slot != never;
    }
    Operand slot_address(std::uint32_t slot) const;
    unsigned least_needed() const;
    void vacate(unsigned reg);
    void assign(unsigned reg, Value value);

    const Instructions& instructions_;
    const std::uint32_t* operands_;
    Encoder& code_;
    std::vector<Location> locations_;
    /// For each input of each instruction, the next instruction that reads the same value.
    std::vector<std::array<std::uint32_t, 3>> later_uses_;
    /// The value in each vector register.
    std::vector<Value> held_;
    /// One bit for each register that the current instruction uses.
    std::uint32_t taken_ = 0;
    std::priority_queue<std::uint32_t, std::vector<std::uint32_t>, std::greater<>> free_slots_;
    std::uint32_t slots_ = 0;
    std::vector<std::pair<std::uint32_t, Gpr>> slice_registers_;
    /// The general-purpose registers that no slice needs point at the first slots, whose offsets then take only one
    /// byte.
    std::vector<Gpr> slot_registers_;
};

}  // namespace hemera::x86
