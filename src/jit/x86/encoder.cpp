#include "jit/x86/encoder.hpp"

#include <cstring>

namespace hemera::x86 {

namespace {

unsigned bit(unsigned value, unsigned place) {
    return value >> place & 1U;
}

}  // namespace

unsigned Encoder::prefix_of(Opcode opcode) const {
    switch (opcode.kind) {
        case Opcode::by_prefix: return is_single_ ? 0 : 1;
        case Opcode::unprefixed: return 0;
        case Opcode::f3_by_w: return 2;
        case Opcode::plain_f2: return 3;
        default: return 1;
    }
}

void Encoder::vex(Opcode opcode, unsigned reg, unsigned second, const Operand& operand, Width width) {
    const unsigned w = opcode.kind == Opcode::by_w && !is_single_ ? 1 : 0;
    const unsigned rxb = bit(reg, 3) << 2 | bit(operand.index.value_or(0), 3) << 1 | bit(operand.base, 3);
    const unsigned tail = (~second & 15U) << 3 | (width == Width::ymm ? 4 : 0) | prefix_of(opcode);
    if (opcode.map == Opcode::x0f && w == 0 && rxb % 4 == 0) {
        byte(0xc5);
        byte((~rxb & 4U) << 5 | tail);
    } else {
        byte(0xc4);
        byte((~rxb & 7U) << 5 | opcode.map);
        byte(w << 7 | tail);
    }
    byte(opcode.code);
    mod_rm(reg, operand, 1);
}

void Encoder::evex(Opcode opcode, unsigned reg, unsigned second, const Operand& operand, std::int32_t offset_unit,
                   unsigned mask) {
    const bool follows_precision =
        opcode.kind == Opcode::by_prefix || opcode.kind == Opcode::by_w || opcode.kind == Opcode::f3_by_w;
    const unsigned w = opcode.kind == Opcode::of_64_bits || (follows_precision && !is_single_) ? 1 : 0;
    const unsigned index = operand.index.value_or(0);
    const unsigned x = operand.is_memory ? bit(index, 3) : bit(operand.base, 4);
    byte(0x62);
    byte((~(bit(reg, 3) << 3 | x << 2 | bit(operand.base, 3) << 1 | bit(reg, 4)) & 15U) << 4 | opcode.map);
    byte(w << 7 | (~second & 15U) << 3 | 4U | prefix_of(opcode));
    byte(0x40U | (operand.is_broadcast ? 0x10U : 0) | (bit(second | index, 4) ^ 1U) << 3 | mask);
    byte(opcode.code);
    mod_rm(reg, operand, offset_unit);
}

void Encoder::broadcast(unsigned to, const Operand& from) {
    const Opcode vbroadcast =
        is_single_ ? Opcode{Opcode::plain_66, Opcode::x0f38, 0x18} : Opcode{Opcode::of_64_bits, Opcode::x0f38, 0x19};
    if (is_avx512()) return evex(vbroadcast, to, 0, from, number_bytes());
    vector(vbroadcast, to, 0, from);
}

void Encoder::mask_bits(Gpr to, unsigned mask) {
    constexpr Opcode vmovmsk{Opcode::by_prefix, Opcode::x0f, 0x50};
    constexpr Opcode kmovw{Opcode::unprefixed, Opcode::x0f, 0x93};
    if (!is_avx512()) return vector(vmovmsk, to, 0, in_register(mask));
    vector(vpmov_to_mask, k1, 0, in_register(mask));
    vex(kmovw, to, 0, in_register(k1), Width::xmm);
}

void Encoder::general(bool is_wide, std::initializer_list<std::uint8_t> opcode, unsigned reg, const Operand& operand) {
    const unsigned rex =
        (is_wide ? 8 : 0) | bit(reg, 3) << 2 | bit(operand.index.value_or(0), 3) << 1 | bit(operand.base, 3);
    if (rex != 0) byte(0x40 | rex);
    bytes(opcode);
    mod_rm(reg, operand, 1);
}

void Encoder::mod_rm(unsigned reg, const Operand& operand, std::int32_t offset_unit) {
    const unsigned base = operand.base & 7U;
    if (!operand.is_memory) return byte(0xc0 | (reg & 7U) << 3 | base);
    const std::int32_t units = operand.offset / offset_unit;
    const bool is_short = operand.offset % offset_unit == 0 && units >= -128 && units < 128;
    // rbp and r13 always need an offset, because without one their code means an address relative to the instruction.
    const unsigned mode = operand.offset == 0 && base != rbp ? 0 : (is_short ? 1 : 2);
    const bool has_sib = operand.index || base == rsp;
    byte(mode << 6 | (reg & 7U) << 3 | (has_sib ? 4 : base));
    if (has_sib) byte(operand.scale << 6 | (operand.index.value_or(4) & 7U) << 3 | base);
    if (mode == 1) byte(static_cast<unsigned>(units));
    if (mode == 2) word(static_cast<std::uint32_t>(operand.offset));
}

void Encoder::word(std::uint32_t value) {
    for (int shift = 0; shift < 32; shift += 8) byte(value >> shift);
}

std::size_t Encoder::jump_if_zero() {
    bytes({0x0f, 0x84});
    word(0);
    return code_.size();
}

void Encoder::land(std::size_t jump) {
    const auto distance = static_cast<std::uint32_t>(code_.size() - jump);
    std::memcpy(&code_[jump - sizeof distance], &distance, sizeof distance);
}

void Encoder::align(std::size_t boundary) {
    constexpr std::uint8_t trap = 0xcc;
    code_.resize((code_.size() + boundary - 1) / boundary * boundary, trap);
}

}  // namespace hemera::x86
