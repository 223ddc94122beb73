// Chooses the vector instructions for each node of a routine.

#include <stdexcept>

#include <dlfcn.h>
#include <fmt/format.h>

#include "jit/ir/sleef.hpp"
#include "jit/x86/instruction.hpp"

namespace hemera::x86 {

namespace {

using jit::index_of;
using jit::Node;
using jit::Op;
using jit::Ref;
using jit::sign_of;

constexpr Opcode packed(std::uint8_t code) {
    return {Opcode::by_prefix, Opcode::x0f, code};
}
constexpr Opcode on_integers(std::uint8_t code) {
    return {Opcode::of_64_bits, Opcode::x0f, code};
}

constexpr Opcode vsqrt = packed(0x51);
constexpr Opcode vand = packed(0x54);
constexpr Opcode vor = packed(0x56);
constexpr Opcode vxor = packed(0x57);
constexpr Opcode vadd = packed(0x58);
constexpr Opcode vmul = packed(0x59);
constexpr Opcode vsub = packed(0x5c);
constexpr Opcode vmin = packed(0x5d);
constexpr Opcode vdiv = packed(0x5e);
constexpr Opcode vmax = packed(0x5f);
constexpr Opcode vcmp = packed(0xc2);
constexpr Opcode vpsrlq = on_integers(0x73);
constexpr Opcode vpaddq = on_integers(0xd4);
constexpr Opcode vpmuludq = on_integers(0xf4);
constexpr Opcode vpcmpeqq{Opcode::of_64_bits, Opcode::x0f38, 0x29};
constexpr Opcode vpcmpgtq{Opcode::of_64_bits, Opcode::x0f38, 0x37};

enum Predicate : std::uint8_t { equal, less, less_equal };

/// Adding 2^52 to a whole number leaves that number in the low bits of the double. This converts between reals and
/// integers, for which AVX2 has no instruction.
constexpr double whole_numbers = 0x1p52;
constexpr std::uint64_t mantissa_bits = (std::uint64_t{1} << 52) - 1;

/// Returns the address of SLEEF's function for the target's vectors, in the copy that this program has loaded.
std::uint64_t sleef_address(std::string_view function, const Encoder& target) {
    const std::string vector =
        fmt::format("{}{}", target.is_single() ? 'f' : 'd', target.vector_bytes() / target.number_bytes());
    const std::string name = jit::sleef_name(function, vector) + (target.is_avx512() ? "avx512f" : "avx2");
    void* const address = dlsym(dlopen(jit::sleef_library().c_str(), RTLD_NOW | RTLD_NOLOAD), name.c_str());
    if (address == nullptr) throw std::runtime_error("this build of SLEEF lacks " + name);
    return reinterpret_cast<std::uint64_t>(address);
}

/// An instruction's result may be the negative of its node's value. Sums and products absorb that sign at no cost, and
/// other users negate the result first.
class InstructionSelector {
  public:
    InstructionSelector(const jit::Routine& routine, const std::uint32_t* operands, const Encoder& target,
                        ConstantPool& pool)
        : nodes_(routine.nodes), operands_(operands), target_(target), pool_(pool), wanted_signs_(nodes_.size()) {
        for (const Node& node : nodes_) {
            if (node.op == Op::multiply_add || node.op == Op::add || node.op == Op::multiply) continue;
            for (int k = 0; k < jit::arity(node.op); ++k)
                wanted_signs_[index_of(node.field(k))] = sign_of(node.field(k));
        }
    }

    Instructions run() && {
        result_.reserve(nodes_.size());
        for (const Node& node : nodes_) held_.push_back(select(node));
        return std::move(result_);
    }

  private:
    /// A Value and a sign, packed as a Ref.
    using Signed = Ref;

    Signed emit(Instruction instruction, std::initializer_list<Value> inputs = {}) {
        for (const Value input : inputs) instruction.input[instruction.input_count++] = input;
        const bool divides = instruction.opcode == vdiv || instruction.opcode == vsqrt;
        instruction.is_slow = divides || instruction.form == Form::call;
        result_.push_back(instruction);
        return jit::ref_to(result_.size() - 1);
    }
    Signed in_memory(Form form, std::uint32_t operand, std::uint32_t offset) {
        return emit({.form = form, .operand = operand, .offset = offset});
    }
    static Value value_of(Signed held) { return static_cast<Value>(index_of(held)); }
    Signed held(Ref ref) const { return held_[index_of(ref)] ^ sign_of(ref); }

    Value bits(std::uint64_t pattern) {
        const auto [entry, is_new] = numbers_.try_emplace(pattern);
        if (is_new) entry->second = value_of(in_memory(Form::number, 0, pool_.place_of(pattern)));
        return entry->second;
    }
    Value number(double value) { return bits(pool_.bits_of(value)); }

    /// Returns a node's value with its true sign, and negates it if necessary.
    Value exact(Ref ref) {
        const Signed value = held(ref);
        if (sign_of(value) == 0) return value_of(value);
        const auto [entry, is_new] = negations_.try_emplace(value);
        const Instruction source = result_[value_of(value)];
        if (is_new && source.form == Form::number) {
            entry->second = bits(pool_.entries()[source.offset] ^ pool_.bits_of(-0.0));
        } else if (is_new) {
            entry->second = value_of(emit({Form::commutative, vxor}, {value_of(value), number(-0.0)}));
        }
        return entry->second;
    }

    /// AVX2 compares only signed integers. Flipping the top bit gives unsigned ones the same order.
    Value as_signed(Ref ref) {
        return value_of(emit({Form::commutative, vxor}, {exact(ref), bits(std::uint64_t{1} << 63)}));
    }

    Signed on_exact(const Instruction& instruction, const Node& node) {
        if (jit::arity(node.op) == 1) return emit(instruction, {exact(node.a)});
        return emit(instruction, {exact(node.a), exact(node.b)});
    }
    Signed call(std::string_view function, const Node& node) {
        const auto [entry, is_new] = functions_.try_emplace(function);
        if (is_new) entry->second = pool_.place_of(sleef_address(function, target_));
        return on_exact({.form = Form::call, .offset = entry->second}, node);
    }
    Signed product(Form form, Opcode opcode, const Node& node) {
        return emit({form, opcode}, {value_of(held(node.a)), value_of(held(node.b))}) ^
               sign_of(held(node.a) ^ held(node.b));
    }

    Signed sum(Signed a, Signed b, Ref wanted) {
        if (sign_of(a) == sign_of(b)) return emit({Form::commutative, vadd}, {value_of(a), value_of(b)}) ^ sign_of(a);
        if (sign_of(a) != wanted) std::swap(a, b);
        return emit({Form::binary, vsub}, {value_of(a), value_of(b)}) ^ wanted;
    }
    Signed fused(Signed a, Signed b, Signed c, Ref wanted) {
        // The opcodes of vfmadd, vfmsub, vfnmadd and vfnmsub follow each other in steps of two.
        const auto code = static_cast<std::uint8_t>(0x98 + 2 * sign_of(c ^ wanted) + 4 * sign_of(a ^ b ^ wanted));
        return emit({Form::fused, {Opcode::by_w, Opcode::x0f38, code}}, {value_of(a), value_of(b), value_of(c)}) ^
               wanted;
    }

    Signed select(const Node& node) {
        constexpr std::uint8_t downward_quietly = 9;
        const Ref wanted = wanted_signs_[held_.size()];
        switch (node.op) {
            case Op::constant:
                return jit::ref_to(node.type == jit::Type::integer ? bits(node.bits())
                                                                   : number(std::bit_cast<double>(node.bits())));
            case Op::load: return in_memory(Form::read_column, node.a, 0);
            case Op::parameter:
                return operands_ != nullptr ? in_memory(Form::number, 0, operands_[node.a])
                                            : in_memory(Form::parameter, node.a, 0);
            case Op::argument: return in_memory(Form::argument, 0, node.a);
            case Op::cell: return in_memory(Form::cell, node.a, node.b);
            case Op::store: return on_exact({.form = Form::write_column, .operand = node.b}, node);
            case Op::save: return on_exact({.form = Form::write_cell, .operand = node.b, .offset = node.c}, node);
            case Op::guard: return on_exact({Form::guard}, node);
            case Op::repeat: return on_exact({.form = Form::repeat, .offset = node.b}, node);
            case Op::gather: return on_exact({.form = Form::gather, .operand = node.b, .offset = node.c}, node);
            case Op::stream: return on_exact({.form = Form::stream, .operand = node.b, .offset = node.c}, node);
            case Op::broadcast: return on_exact({.form = Form::broadcast, .operand = node.b, .offset = node.c}, node);
            case Op::add: return sum(held(node.a), held(node.b), wanted);
            case Op::multiply: return product(Form::commutative, vmul, node);
            case Op::divide: return product(Form::binary, vdiv, node);
            case Op::multiply_add: return fused(held(node.a), held(node.b), held(node.c), wanted);
            case Op::sqrt: return on_exact({Form::unary, vsqrt}, node);
            case Op::abs: return emit({Form::commutative, vand}, {value_of(held(node.a)), bits(~pool_.bits_of(-0.0))});
            case Op::floor: {
                const Opcode vround = target_.is_single() ? Opcode{Opcode::plain_66, Opcode::x0f3a, 0x08}
                                                          : Opcode{Opcode::of_64_bits, Opcode::x0f3a, 0x09};
                return on_exact({Form::unary, vround, downward_quietly}, node);
            }
            case Op::min: return on_exact({Form::binary, vmin}, node);
            case Op::max: return on_exact({Form::binary, vmax}, node);
            case Op::less: return on_exact({Form::compare, vcmp, less}, node);
            case Op::less_equal: return on_exact({Form::compare, vcmp, less_equal}, node);
            case Op::equal: return on_exact({Form::compare, vcmp, equal}, node);
            case Op::select: return emit({Form::blend}, {exact(node.a), exact(node.b), exact(node.c)});
            case Op::logical_not: return emit({Form::commutative, vxor}, {exact(node.a), bits(~std::uint64_t{0})});
            case Op::logical_and:
            case Op::bit_and: return on_exact({Form::commutative, vand}, node);
            case Op::logical_or: return on_exact({Form::commutative, vor}, node);
            case Op::bit_xor: return on_exact({Form::commutative, vxor}, node);
            case Op::integer_add: return on_exact({Form::commutative, vpaddq}, node);
            case Op::integer_less: return emit({Form::compare, vpcmpgtq}, {as_signed(node.b), as_signed(node.a)});
            case Op::integer_equal: return on_exact({Form::compare, vpcmpeqq}, node);
            case Op::wide_multiply: return on_exact({Form::commutative, vpmuludq}, node);
            case Op::shift_right: return on_exact({Form::shift, vpsrlq, static_cast<std::uint8_t>(node.b)}, node);
            case Op::to_integer: {
                const Signed shifted = emit({Form::commutative, vadd}, {exact(node.a), number(whole_numbers)});
                return emit({Form::commutative, vand}, {value_of(shifted), bits(mantissa_bits)});
            }
            case Op::to_real: {
                const Signed shifted = emit({Form::commutative, vor}, {exact(node.a), number(whole_numbers)});
                return emit({Form::binary, vsub}, {value_of(shifted), number(whole_numbers)});
            }
            case Op::exp: return call("exp", node);
            case Op::log: return call("log", node);
            case Op::sin: return call("sin", node);
            case Op::cos: return call("cos", node);
            case Op::tan: return call("tan", node);
            case Op::atan: return call("atan", node);
            case Op::atan2: return call("atan2", node);
            case Op::pow: return call("pow", node);
        }
        throw std::logic_error("an operation has no instruction");
    }

    const std::vector<Node>& nodes_;
    const std::uint32_t* operands_;
    const Encoder& target_;
    ConstantPool& pool_;
    /// For each node, the sign with which it is needed by a user that cannot absorb one.
    std::vector<Ref> wanted_signs_;
    /// For each node so far, the result that holds its value.
    std::vector<Signed> held_;
    std::unordered_map<std::uint64_t, Value> numbers_;
    std::unordered_map<Signed, Value> negations_;
    std::unordered_map<std::string_view, std::uint32_t> functions_;
    Instructions result_;
};

}  // namespace

ConstantPool::ConstantPool(const std::vector<double>& parameters, bool is_single) : is_single_(is_single) {
    for (const double parameter : parameters) entries_.push_back(bits_of(parameter));
}

std::uint32_t ConstantPool::place_of(std::uint64_t bits) {
    const auto [entry, is_new] = places_.try_emplace(bits, entries_.size());
    if (is_new) entries_.push_back(bits);
    return entry->second;
}

Instructions select_instructions(const jit::Routine& routine, const std::uint32_t* operands, const Encoder& target,
                                 ConstantPool& pool) {
    return InstructionSelector(routine, operands, target, pool).run();
}

}  // namespace hemera::x86
