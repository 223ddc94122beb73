// Encodes x86-64 instructions as bytes, with the VEX prefix for AVX2 and the EVEX prefix for AVX-512. The names of the
// fields follow volume 2 of the Intel 64 and IA-32 Architectures Software Developer's Manual.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <vector>

namespace hemera::x86 {

/// The general-purpose registers, in the order of their numbers.
enum Gpr : std::uint8_t { rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15 };

/// What the ModRM byte names: a register, or the memory at base + (index << scale) + offset.
struct Operand {
    unsigned base;
    bool is_memory = false;
    std::int32_t offset = 0;
    /// The index is a general-purpose register, except in a gather, where it is a vector register.
    std::optional<unsigned> index{};
    unsigned scale = 0;
    /// Whether the memory holds one number for all lanes. Only AVX-512 allows that in arithmetic.
    bool is_broadcast = false;
};

constexpr Operand in_register(unsigned number) {
    return {number};
}
constexpr Operand at(Gpr base, std::int64_t offset) {
    return {base, true, static_cast<std::int32_t>(offset)};
}
constexpr Operand at(Gpr base, unsigned index, unsigned scale, std::int64_t offset) {
    return {base, true, static_cast<std::int32_t>(offset), index, scale};
}

/// The opcode of a vector instruction, for both precisions.
struct Opcode {
    /// Which mandatory prefix (66, F2 or F3) and which W bit the instruction has.
    enum Kind : std::uint8_t {
        by_prefix,   // Doubles have the prefix 66, and in AVX-512 also W. Floats have neither.
        by_w,        // The prefix is 66, and doubles have W.
        of_64_bits,  // The prefix is 66, and AVX-512 has W.
        plain_66,
        unprefixed,
        plain_f2,
        f3_by_w,  // The prefix is F3, and doubles have W.
    };
    /// The opcode map, named by the escape bytes that it stands for.
    enum Map : std::uint8_t { x0f = 1, x0f38, x0f3a };

    Kind kind = unprefixed;
    Map map = x0f;
    std::uint8_t code = 0;

    bool operator==(const Opcode&) const = default;
};

/// Loads and stores use vmovups, which suits every type.
constexpr Opcode vload{Opcode::unprefixed, Opcode::x0f, 0x10};
constexpr Opcode vstore{Opcode::unprefixed, Opcode::x0f, 0x11};

constexpr Opcode vpmov_to_mask{Opcode::f3_by_w, Opcode::x0f38, 0x39};

/// AVX-512's masks pass through this register. Between instructions they are vectors, as in AVX2.
constexpr unsigned k1 = 1;

/// The size of a vector register in bytes.
enum class Width : std::uint8_t { xmm = 16, ymm = 32, zmm = 64 };

/// Appends instructions to a growing piece of code.
class Encoder {
  public:
    Encoder(Width width, bool is_single) : width_(width), is_single_(is_single) {}

    bool is_avx512() const { return width_ == Width::zmm; }
    bool is_single() const { return is_single_; }
    std::int32_t vector_bytes() const { return static_cast<std::int32_t>(width_); }
    std::int32_t number_bytes() const { return is_single_ ? 4 : 8; }

    /// Writes an instruction on whole vectors. `reg` is usually the destination. `second` is the register of the vvvv
    /// field, or 0 if the instruction has none.
    void vector(Opcode opcode, unsigned reg, unsigned second, const Operand& operand) {
        if (is_avx512())
            evex(opcode, reg, second, operand, operand.is_broadcast ? number_bytes() : vector_bytes());
        else
            vex(opcode, reg, second, operand, width_);
    }
    void vex(Opcode opcode, unsigned reg, unsigned second, const Operand& operand, Width width);
    /// Writes an instruction on 512 bits. A one-byte offset counts in `offset_unit` bytes, which the instruction's
    /// tuple type sets.
    void evex(Opcode opcode, unsigned reg, unsigned second, const Operand& operand, std::int32_t offset_unit,
              unsigned mask = 0);

    /// Copies a number from memory to all lanes.
    void broadcast(unsigned to, const Operand& from);
    /// Sets one bit for each lane in which a mask is true. With AVX-512, this overwrites k1.
    void mask_bits(Gpr to, unsigned mask);

    /// These write an instruction on general-purpose registers: wide() on 64 bits, and narrow() on 32. `reg` may be an
    /// extension of the opcode.
    void wide(std::initializer_list<std::uint8_t> opcode, unsigned reg, const Operand& operand) {
        general(true, opcode, reg, operand);
    }
    void narrow(std::initializer_list<std::uint8_t> opcode, unsigned reg, const Operand& operand) {
        general(false, opcode, reg, operand);
    }
    void load(Gpr to, const Operand& from) { wide({0x8b}, to, from); }
    void load_32_bits(Gpr to, const Operand& from) { narrow({0x8b}, to, from); }
    void load_address(Gpr to, const Operand& of) { wide({0x8d}, to, of); }
    void add(Gpr to, const Operand& from) { wide({0x03}, to, from); }

    void bytes(std::initializer_list<std::uint8_t> values) { code_.insert(code_.end(), values); }
    void byte(unsigned value) { code_.push_back(static_cast<std::uint8_t>(value)); }
    void word(std::uint32_t value);

    /// Writes a forward jump that is taken if the zero flag is set. Pass the result to land() where the jump is to
    /// arrive.
    std::size_t jump_if_zero();
    void land(std::size_t jump);
    void align(std::size_t boundary);

    const std::vector<std::uint8_t>& code() const { return code_; }

  private:
    void general(bool is_wide, std::initializer_list<std::uint8_t> opcode, unsigned reg, const Operand& operand);
    void mod_rm(unsigned reg, const Operand& operand, std::int32_t offset_unit);
    unsigned prefix_of(Opcode opcode) const;

    Width width_;
    bool is_single_;
    std::vector<std::uint8_t> code_;
};

}  // namespace hemera::x86
