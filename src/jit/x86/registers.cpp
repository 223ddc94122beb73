#include "jit/x86/registers.hpp"

#include <algorithm>
#include <map>
#include <utility>

namespace hemera::x86 {

namespace {

/// A routine with fewer instructions spills too little to gain from general-purpose registers that point at its spill
/// slots.
constexpr std::size_t instructions_for_slot_registers = 1000;

Operand broadcast(Operand operand) {
    operand.is_broadcast = true;
    return operand;
}

}  // namespace

RegisterAllocator::RegisterAllocator(const Instructions& instructions, const std::uint32_t* operands, Encoder& code,
                                     bool may_take_general_registers)
    : instructions_(instructions),
      operands_(operands),
      code_(code),
      locations_(instructions.size()),
      later_uses_(instructions.size()),
      held_(code.is_avx512() ? 32 : 16, nothing) {
    for (auto i = static_cast<Value>(instructions.size()); i-- > 0;) {
        const std::span<const Value> inputs = instructions[i].inputs();
        for (std::size_t k = 0; k < inputs.size(); ++k) later_uses_[i][k] = locations_[inputs[k]].next_use;
        for (const Value input : inputs) locations_[input].next_use = i;
        if (instructions[i].lies_in_memory()) locations_[i].home = i;
    }
    if (may_take_general_registers) choose_slice_registers();
}

void RegisterAllocator::choose_slice_registers() {
    std::map<std::uint32_t, std::size_t> uses;
    for (const Instruction& instruction : instructions_) {
        if (instruction.form == Form::cell || instruction.form == Form::write_cell) ++uses[instruction.operand];
    }
    // Without AVX-512, a gather has its lanes' indices in r8 to r11. A broadcast has its address in r8.
    const auto has = [&](Form form) { return std::ranges::count(instructions_, form, &Instruction::form) > 0; };
    std::vector<Gpr> free{rcx, rdx, rsi, rdi};
    if (!has(Form::broadcast) && (code_.is_avx512() || !has(Form::gather))) free.insert(free.end(), {r8, r9, r10, r11});
    for (const Gpr reg : free) {
        if (!uses.empty()) {
            const auto most = std::ranges::max_element(uses, {}, [](const auto& entry) { return entry.second; });
            slice_registers_.emplace_back(most->first, reg);
            uses.erase(most);
        } else if (!code_.is_avx512() && instructions_.size() > instructions_for_slot_registers && !has(Form::call)) {
            slot_registers_.push_back(reg);
        }
    }
}

void RegisterAllocator::point_at_slices() {
    for (const auto& [slice, reg] : slice_registers_) {
        code_.load_32_bits(reg, at(operands_register, 4 * slice));
        code_.add(reg, in_register(workspace_register));
    }
    for (std::int64_t offset = slice_bias; const Gpr reg : slot_registers_) {
        code_.load_address(reg, at(workspace_register, offset));
        offset += 2 * slice_bias;
    }
}

Operand RegisterAllocator::cell(const Instruction& instruction) {
    const std::int64_t offset = std::int64_t{instruction.offset} * code_.vector_bytes() - slice_bias;
    for (const auto& [slice, reg] : slice_registers_) {
        if (slice == instruction.operand) return at(reg, offset);
    }
    if (operands_ != nullptr) {
        // The distance from any slice that has a register is known.
        const auto& [slice, reg] = slice_registers_[0];
        const std::int64_t cells = std::int64_t{operands_[instruction.operand]} - operands_[slice];
        return at(reg, offset + cells * code_.vector_bytes());
    }
    code_.load_32_bits(rax, at(operands_register, 4 * instruction.operand));
    return at(workspace_register, rax, 0, offset);
}

Operand RegisterAllocator::slot_address(std::uint32_t slot) const {
    const std::int64_t offset = std::int64_t{slot} * code_.vector_bytes();
    const auto near = static_cast<std::size_t>(offset / (2 * slice_bias));
    return near < slot_registers_.size() ? at(slot_registers_[near], offset % (2 * slice_bias) - slice_bias)
                                         : at(workspace_register, offset);
}

void RegisterAllocator::begin(Value instruction) {
    taken_ = 0;
    const std::span<const Value> inputs = instructions_[instruction].inputs();
    for (std::size_t k = 0; k < inputs.size(); ++k) {
        locations_[inputs[k]].next_use = later_uses_[instruction][k];
        if (holds(inputs[k])) taken_ |= 1U << locations_[inputs[k]].reg;
    }
}

void RegisterAllocator::end(Value instruction) {
    const auto release_if_dead = [&](Value value) {
        Location& location = locations_[value];
        if (location.next_use != never) return;
        if (holds(value)) vacate(location.reg);
        if (location.slot != never) free_slots_.push(std::exchange(location.slot, never));
    };
    for (const Value input : instructions_[instruction].inputs()) release_if_dead(input);
    release_if_dead(instruction);
}

bool RegisterAllocator::is_addressable(Value value) const {
    const Form form = instructions_[value].form;
    return code_.is_avx512() || (form != Form::number && form != Form::parameter && form != Form::argument);
}

Operand RegisterAllocator::memory(Value value) {
    Location& location = locations_[value];
    if (!is_in_memory(value)) {
        if (free_slots_.empty()) free_slots_.push(slots_++);
        location.slot = free_slots_.top();
        free_slots_.pop();
        code_.vector(vstore, location.reg, 0, slot_address(location.slot));
    }
    if (location.slot != never) return slot_address(location.slot);
    const Instruction& home = instructions_[location.home];
    switch (home.form) {
        case Form::number: return broadcast(at(pool_register, 8 * home.offset));
        case Form::argument: return broadcast(in_frame(offsetof(Frame, arguments) + 8 * home.offset));
        case Form::parameter:
            code_.load_32_bits(rax, at(operands_register, 4 * home.operand));
            return broadcast(at(pool_register, rax, 3, 0));
        default: return cell(home);
    }
}

void RegisterAllocator::copy(unsigned to, Value value) {
    if (holds(value)) {
        if (locations_[value].reg != to) code_.vector(vload, to, 0, in_register(locations_[value].reg));
        return;
    }
    Operand from = memory(value);
    if (!std::exchange(from.is_broadcast, false)) return code_.vector(vload, to, 0, from);
    code_.broadcast(to, from);
}

unsigned RegisterAllocator::load(Value value) {
    if (!holds(value)) {
        const unsigned reg = spare();
        copy(reg, value);
        assign(reg, value);
    }
    return locations_[value].reg;
}

Operand RegisterAllocator::operand(Value value) {
    return holds(value) || !is_addressable(value) ? in_register(load(value)) : memory(value);
}

unsigned RegisterAllocator::least_needed() const {
    unsigned best = no_register;
    std::uint32_t latest = 0;
    for (unsigned reg = 0; reg < held_.size(); ++reg) {
        if ((taken_ >> reg & 1U) != 0) continue;
        if (held_[reg] == nothing) return reg;
        if (next_use(held_[reg]) >= latest) latest = next_use(held_[best = reg]);
    }
    return best;
}

void RegisterAllocator::vacate(unsigned reg) {
    const Value value = std::exchange(held_[reg], nothing);
    if (value == nothing) return;
    if (next_use(value) != never && !is_in_memory(value)) memory(value);
    locations_[value].reg = no_register;
}

void RegisterAllocator::assign(unsigned reg, Value value) {
    held_[reg] = value;
    locations_[value].reg = static_cast<std::uint8_t>(reg);
    taken_ |= 1U << reg;
}

unsigned RegisterAllocator::spare() {
    const unsigned reg = least_needed();
    vacate(reg);
    taken_ |= 1U << reg;
    return reg;
}

unsigned RegisterAllocator::result(Value instruction) {
    for (const Value input : instructions_[instruction].inputs()) {
        if (holds(input) && next_use(input) == never) return overwrite(locations_[input].reg, instruction);
    }
    taken_ = 0;
    return overwrite(least_needed(), instruction);
}

unsigned RegisterAllocator::overwrite(unsigned reg, Value instruction) {
    vacate(reg);
    assign(reg, instruction);
    return reg;
}

bool RegisterAllocator::is_expendable(Value value) const {
    if (next_use(value) == never) return true;
    const Value other = held_[least_needed()];
    return other != nothing && next_use(other) <= next_use(value);
}

void RegisterAllocator::store_all() {
    for (const Value value : held_) {
        if (value != nothing && next_use(value) != never && !is_in_memory(value)) memory(value);
    }
}

void RegisterAllocator::forget_all() {
    for (unsigned reg = 0; reg < held_.size(); ++reg) vacate(reg);
}

}  // namespace hemera::x86
