#include "jit/x86/routine_writer.hpp"

#include <algorithm>
#include <utility>

#include "jit/x86/registers.hpp"

namespace hemera::x86 {

namespace {

constexpr Opcode vxorps{Opcode::unprefixed, Opcode::x0f, 0x57};
constexpr Opcode vmovsd{Opcode::plain_f2, Opcode::x0f, 0x10};
constexpr Opcode vmovhpd{Opcode::plain_66, Opcode::x0f, 0x16};
constexpr Opcode vcvtpd2ps{Opcode::of_64_bits, Opcode::x0f, 0x5a};
constexpr Opcode vcvtps2pd{Opcode::unprefixed, Opcode::x0f, 0x5a};
constexpr Opcode vinsertf128{Opcode::plain_66, Opcode::x0f3a, 0x18};
constexpr Opcode vextractf128{Opcode::plain_66, Opcode::x0f3a, 0x19};
constexpr Opcode vinsertf32x8{Opcode::plain_66, Opcode::x0f3a, 0x1a};
constexpr Opcode vextractf32x8{Opcode::plain_66, Opcode::x0f3a, 0x1b};
constexpr Opcode vptest{Opcode::plain_66, Opcode::x0f38, 0x17};
constexpr Opcode vgatherqpd{Opcode::of_64_bits, Opcode::x0f38, 0x93};
constexpr Opcode vblendm{Opcode::by_w, Opcode::x0f38, 0x65};
constexpr Opcode vpmov_from_mask{Opcode::f3_by_w, Opcode::x0f38, 0x38};
constexpr Opcode kxnorw{Opcode::unprefixed, Opcode::x0f, 0x46};
constexpr Opcode kortestw{Opcode::unprefixed, Opcode::x0f, 0x98};

/// What is added to a multiply-add's opcode. The digits say which operands are the factors, and which the addend.
enum FusedForm : std::uint8_t { form_132 = 0, form_213 = 0x10, form_231 = 0x20 };

constexpr std::int32_t bytes_streamed_ahead = 8192;

Operand moved_by(Operand operand, std::int32_t bytes) {
    operand.offset += bytes;
    return operand;
}

class RoutineWriter {
  public:
    RoutineWriter(const Instructions& instructions, const std::uint32_t* operands, ColumnWriter* columns, Encoder& code)
        : instructions_(instructions),
          operands_(operands),
          columns_(columns),
          code_(code),
          registers_(instructions, operands, code, /*may_take_general_registers=*/columns == nullptr) {}

    std::size_t write() && {
        registers_.point_at_slices();
        for (; current_ < instructions_.size(); ++current_) {
            if (instructions_[current_].lies_in_memory()) continue;
            registers_.begin(current_);
            write(instructions_[current_]);
            registers_.end(current_);
        }
        for (const std::size_t jump : guards_) code_.land(jump);
        return registers_.spilled_vectors();
    }

  private:
    void write(const Instruction& instruction) {
        const auto [a, b, c] = instruction.input;
        switch (instruction.form) {
            case Form::unary: return write_plain(instruction, std::nullopt, a);
            case Form::binary:
            case Form::compare: return write_plain(instruction, a, b);
            case Form::commutative:
                return suits_memory_better(a, b) ? write_plain(instruction, b, a) : write_plain(instruction, a, b);
            case Form::fused:
                return suits_memory_better(a, b) ? write_fused(instruction.opcode, b, a, c)
                                                 : write_fused(instruction.opcode, a, b, c);
            case Form::blend: return write_blend(a, b, c);
            case Form::shift: {
                const Operand source = in_register(registers_.load(a));
                code_.vector(instruction.opcode, 2, registers_.result(current_), source);
                return code_.byte(*instruction.immediate);
            }
            case Form::call: return write_call(instruction);
            case Form::gather: return code_.is_avx512() ? write_gather(instruction) : write_lane_loads(instruction);
            case Form::stream: return write_stream(instruction);
            case Form::broadcast: return write_broadcast(instruction);
            case Form::read_column: return read_column(instruction.operand);
            case Form::write_column: return write_column(instruction.operand, registers_.load(a));
            case Form::write_cell: {
                const unsigned reg = registers_.load(a);
                code_.vector(vstore, reg, 0, registers_.cell(instruction));
                if (!instructions_[a].lies_in_memory()) registers_.note_stored(a, current_);
                return;
            }
            case Form::guard: return guards_.push_back(jump_if_none(registers_.load(a)));
            case Form::repeat: return write_repeat(registers_.load(a), instruction.offset);
            default: return;
        }
    }

    /// An instruction reads at most one input from memory. Of two that lie there, the one needed sooner is loaded.
    bool suits_memory_better(Value a, Value b) const {
        if (registers_.holds(a) || !registers_.is_addressable(a)) return false;
        return registers_.holds(b) || !registers_.is_addressable(b) || registers_.next_use(a) > registers_.next_use(b);
    }

    /// A routine that is called often is limited by its loads, and so keeps a value in a register for its next use. One
    /// that is called once is limited by the length of its code.
    bool is_worth_loading(Value value) const {
        return operands_ == nullptr && !registers_.holds(value) && !registers_.is_expendable(value);
    }

    void write_plain(const Instruction& instruction, std::optional<Value> first, Value last) {
        const unsigned second = first ? registers_.load(*first) : 0;
        if (is_worth_loading(last)) registers_.load(last);
        const Operand operand = registers_.operand(last);
        const unsigned result = registers_.result(current_);
        const bool makes_mask = instruction.form == Form::compare && code_.is_avx512();
        code_.vector(instruction.opcode, makes_mask ? k1 : result, second, operand);
        if (instruction.immediate) code_.byte(*instruction.immediate);
        if (makes_mask) code_.vector(vpmov_from_mask, result, 0, in_register(k1));
    }

    /// Writes a b + c, where b is the factor that may stay in memory. The result overwrites one input, if possible one
    /// that is not needed again.
    void write_fused(Opcode opcode, Value a, Value b, Value c) {
        if (registers_.holds(a) && registers_.holds(b) && registers_.next_use(b) > registers_.next_use(a))
            std::swap(a, b);
        if (!registers_.holds(a) || registers_.is_expendable(a)) {
            if (registers_.holds(c) && registers_.next_use(a) > registers_.next_use(c))
                return write_fused(opcode, form_132, a, c, b);
            if (!registers_.holds(c) && registers_.holds(b)) return write_fused(opcode, form_213, a, b, c);
        }
        write_fused(opcode, form_231, c, a, b);
    }

    void write_fused(Opcode opcode, FusedForm form, Value overwritten, Value second, Value last) {
        const unsigned second_register = registers_.load(second);
        if (!registers_.is_addressable(last) || is_worth_loading(last)) registers_.load(last);
        const bool is_reused = registers_.holds(overwritten) && registers_.is_expendable(overwritten);
        const unsigned result = is_reused ? registers_.load(overwritten) : registers_.spare();
        registers_.copy(result, overwritten);
        const Operand operand = registers_.operand(last);
        registers_.overwrite(result, current_);
        opcode.code += form;
        code_.vector(opcode, result, second_register, operand);
    }

    void write_blend(Value mask, Value if_set, Value otherwise) {
        const unsigned mask_register = registers_.load(mask);
        const unsigned second = registers_.load(otherwise);
        const Operand operand = registers_.operand(if_set);
        const unsigned result = registers_.result(current_);
        if (code_.is_avx512()) {
            code_.vector(vpmov_to_mask, k1, 0, in_register(mask_register));
            return code_.evex(vblendm, result, second, operand, operand.is_broadcast ? code_.number_bytes() : 64, k1);
        }
        const Opcode vblendv{Opcode::plain_66, Opcode::x0f3a,
                             static_cast<std::uint8_t>(code_.is_single() ? 0x4a : 0x4b)};
        code_.vector(vblendv, result, second, operand);
        code_.byte(mask_register << 4);
    }

    /// Writes a jump that is taken if the mask is false in all lanes.
    std::size_t jump_if_none(unsigned mask) {
        if (code_.is_avx512()) {
            code_.vector(vpmov_to_mask, k1, 0, in_register(mask));
            code_.vex(kortestw, k1, 0, in_register(k1), Width::xmm);
        } else {
            code_.vector(vptest, mask, 0, in_register(mask));
        }
        return code_.jump_if_zero();
    }

    /// The routine's last jump then goes to the first call of the loop. No operand can be read in between.
    void write_repeat(unsigned mask, std::uint32_t loop_length) {
        HEMERA_EXPECT(current_ + 1 == instructions_.size());
        const std::size_t finished = jump_if_none(mask);
        code_.load_address(operands_register, at(operands_register, -4 * std::int64_t{loop_length}));
        code_.land(finished);
    }

    /// Writes a call of SLEEF. The arguments go in the first vector registers, and no vector register survives the
    /// call.
    void write_call(const Instruction& instruction) {
        registers_.store_all();
        const std::span<const Value> inputs = instruction.inputs();
        if (inputs.size() == 2) registers_.memory(inputs[1]);
        registers_.copy(0, inputs[0]);
        registers_.forget_all();
        if (inputs.size() == 2) registers_.copy(1, inputs[1]);
        code_.narrow({0xff}, 2, at(pool_register, 8 * instruction.offset));
        registers_.overwrite(0, current_);
        registers_.point_at_slices();
        index_in_lanes_.reset();
        broadcast_base_.reset();
    }

    /// Whoever asks for this goes on to write to rax.
    Operand table_of(const Instruction& instruction) const {
        if (columns_ != nullptr) columns_->forget_rax();
        return in_frame(sizeof(Frame) + 8 * instruction.operand);
    }

    void write_gather(const Instruction& instruction) {
        const unsigned index = registers_.load(instruction.input[0]);
        const unsigned result = registers_.overwrite(registers_.spare(), current_);
        code_.load(rax, table_of(instruction));
        code_.vex(kxnorw, k1, k1, in_register(k1), Width::ymm);
        code_.vector(vxorps, result, result, in_register(result));
        code_.evex(vgatherqpd, result, 0, at(rax, index, 3, 8 * std::int64_t{instruction.offset}), 8, k1);
    }

    /// Gathers with four single loads, because AVX2's own gather is slower than that on many processors.
    void write_lane_loads(const Instruction& instruction) {
        const Value index = instruction.input[0];
        if (std::exchange(index_in_lanes_, index) != index) {
            broadcast_base_.reset();
            const Operand lanes = registers_.memory(index);
            for (unsigned lane = 0; lane < 4; ++lane)
                code_.load(static_cast<Gpr>(r8 + lane), moved_by(lanes, lanes.is_broadcast ? 0 : 8 * lane));
        }
        const std::array halves{registers_.overwrite(registers_.spare(), current_), registers_.spare()};
        code_.load(rax, table_of(instruction));
        for (unsigned lane = 0; lane < 4; ++lane) {
            const unsigned half = halves[lane / 2];
            const Operand place = at(rax, r8 + lane, 3, 8 * std::int64_t{instruction.offset});
            code_.vex(lane % 2 == 0 ? vmovsd : vmovhpd, half, lane % 2 == 0 ? 0 : half, place, Width::xmm);
        }
        code_.vector(vinsertf128, halves[0], halves[0], in_register(halves[1]));
        code_.byte(1);
    }

    /// Loads the address of the table's entry at the first point's index.
    void point_at_entry(Gpr reg, const Instruction& instruction) {
        code_.load(reg, registers_.memory(instruction.input[0]));
        code_.wide({0xc1}, 4, in_register(reg));  // shl
        code_.byte(3);
        code_.add(reg, table_of(instruction));
    }

    void write_stream(const Instruction& instruction) {
        point_at_entry(rax, instruction);
        const Operand entry = at(rax, 8 * std::int64_t{instruction.offset});
        code_.narrow({0x0f, 0x18}, 1, moved_by(entry, bytes_streamed_ahead));  // prefetcht0
        code_.vector(vload, registers_.result(current_), 0, entry);
    }

    void write_broadcast(const Instruction& instruction) {
        const std::pair base(instruction.operand, instruction.input[0]);
        if (std::exchange(broadcast_base_, base) != base) point_at_entry(r8, instruction);
        index_in_lanes_.reset();
        const Operand entry = at(r8, 8 * std::int64_t{instruction.offset});
        code_.broadcast(registers_.result(current_), entry);
    }

    /// Returns the address of the current points in a column. This writes to rax.
    Operand column(std::uint32_t operand) {
        const Operand stride = in_frame(offsetof(Frame, stride_in_bytes));
        if (operands_ != nullptr) {
            code_.wide({0x69}, rax, stride);  // imul
            code_.word(operands_[operand]);
        } else {
            code_.load_32_bits(rax, at(operands_register, 4 * operand));
            code_.wide({0x0f, 0xaf}, rax, stride);
        }
        return at(columns_register, rax, 0, 0);
    }

    /// Columns hold doubles, so a vector of floats is made from two vectors of the column.
    void read_column(std::uint32_t operand) {
        const unsigned result = registers_.result(current_);
        if (columns_ != nullptr) return columns_->read(operand, result);
        const Operand place = column(operand);
        if (!code_.is_single()) return code_.vector(vload, result, 0, place);
        const unsigned upper = registers_.spare();
        code_.vector(vcvtpd2ps, result, 0, place);
        code_.vector(vcvtpd2ps, upper, 0, moved_by(place, code_.vector_bytes()));
        code_.vector(code_.is_avx512() ? vinsertf32x8 : vinsertf128, result, result, in_register(upper));
        code_.byte(1);
    }

    void write_column(std::uint32_t operand, unsigned value) {
        if (columns_ != nullptr) return columns_->write(operand, value);
        const Operand place = column(operand);
        if (!code_.is_single()) return code_.vector(vstore, value, 0, place);
        const unsigned half = registers_.spare();
        code_.vector(vcvtps2pd, half, 0, in_register(value));
        code_.vector(vstore, half, 0, place);
        code_.vector(code_.is_avx512() ? vextractf32x8 : vextractf128, value, 0, in_register(half));
        code_.byte(1);
        code_.vector(vcvtps2pd, half, 0, in_register(half));
        code_.vector(vstore, half, 0, moved_by(place, code_.vector_bytes()));
    }

    const Instructions& instructions_;
    const std::uint32_t* operands_;
    /// This is null if the columns are those of a batch.
    ColumnWriter* columns_;
    Encoder& code_;
    RegisterAllocator registers_;
    Value current_ = 0;
    /// The index whose four lanes are in r8 to r11, from the last gather.
    std::optional<Value> index_in_lanes_;
    /// The table and the index of the entry at which r8 points, from the last broadcast.
    std::optional<std::pair<std::uint32_t, Value>> broadcast_base_;
    /// The jumps of the guards, which all land at the end of the routine.
    std::vector<std::size_t> guards_;
};

}  // namespace

std::size_t write_routine(const Instructions& instructions, const std::uint32_t* operands, std::size_t operand_count,
                          Encoder& code) {
    const std::size_t spilled = RoutineWriter(instructions, operands, nullptr, code).write();
    jump_to_next_call(code, operand_count);
    return spilled;
}

std::size_t write_loop_body(const Instructions& instructions, const std::uint32_t* operands, ColumnWriter& columns,
                            Encoder& code) {
    return RoutineWriter(instructions, operands, &columns, code).write();
}

}  // namespace hemera::x86
