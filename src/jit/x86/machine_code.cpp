#include "jit/x86/machine_code.hpp"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <new>
#include <ranges>
#include <system_error>

#include <sys/mman.h>

#include "jit/x86/convention.hpp"
#include "jit/x86/routine_writer.hpp"

namespace hemera::x86 {

namespace {

/// Writes the entry point, a function void(const Frame*) that starts the schedule for each vector of points. Returns
/// the offset of the code that moves on to the next vector, which must be the schedule's last entry.
std::uint32_t write_loop_over_points(Encoder& code) {
    const auto start_schedule = [&] {
        code.load(operands_register, in_frame(offsetof(Frame, schedule)));
        jump_to_next_call(code, 0);
    };
    for (const Gpr reg : saved_registers) code.narrow({0xff}, 6, in_register(reg));  // push
    code.load(frame_register, in_register(rdi));
    code.load(columns_register, in_frame(offsetof(Frame, columns)));
    code.load(workspace_register, in_frame(offsetof(Frame, workspace)));
    code.load(pool_register, in_frame(offsetof(Frame, pool)));
    code.load(code_register, in_frame(offsetof(Frame, code)));
    start_schedule();

    const auto next_vector = static_cast<std::uint32_t>(code.code().size());
    code.load_address(columns_register, at(columns_register, code.vector_bytes() * (code.is_single() ? 2 : 1)));
    code.wide({0x3b}, columns_register, in_frame(offsetof(Frame, end_of_points)));  // cmp
    const std::size_t finished = code.jump_if_zero();
    start_schedule();
    code.land(finished);
    for (const Gpr reg : saved_registers | std::views::reverse) code.narrow({0x8f}, 0, in_register(reg));  // pop
    code.bytes({0xc5, 0xf8, 0x77, 0xc3});  // vzeroupper; ret
    return next_vector;
}

}  // namespace

MachineCode::MachineCode(const jit::Kernel& kernel, std::size_t lanes)
    : is_single_(kernel.is_single_precision), points_per_vector_(is_single_ ? 2 * lanes : lanes) {
    HEMERA_EXPECT(lanes == 4 || lanes == 8);
    // A routine that is called only once has its operands built into its code.
    std::vector<std::size_t> calls(kernel.routines.size());
    std::vector<const std::uint32_t*> only_operands(kernel.routines.size());
    kernel.for_each_call([&](std::uint32_t routine, const std::uint32_t* operands) {
        only_operands[routine] = ++calls[routine] == 1 ? operands : nullptr;
    });

    Encoder code(lanes == 8 ? Width::zmm : Width::ymm, is_single_);
    ConstantPool pool(kernel.parameters, is_single_);
    const std::uint32_t next_vector = write_loop_over_points(code);
    std::vector<std::uint32_t> starts;
    std::size_t spilled = 0;
    for (const jit::Routine& routine : kernel.routines) {
        const std::uint32_t* const operands = only_operands[starts.size()];
        code.align(32);
        starts.push_back(static_cast<std::uint32_t>(code.code().size()));
        const Instructions instructions = with_latency_hidden(select_instructions(routine, operands, code, pool));
        spilled = std::max(spilled, write_routine(instructions, operands, routine.operands.size(), code));
    }

    schedule_.reserve(kernel.schedule.size() + 1);
    kernel.for_each_call([&](std::uint32_t routine, const std::uint32_t* operand) {
        schedule_.push_back(starts[routine]);
        for (const jit::OperandKind kind : kernel.routines[routine].operands) {
            const std::size_t value = *operand++;
            const std::size_t bytes = (spilled + value) * lanes * sizeof(double) + slice_bias;
            schedule_.push_back(static_cast<std::uint32_t>(kind == jit::OperandKind::slice ? bytes : value));
        }
    });
    schedule_.push_back(next_vector);
    workspace_doubles_ = (spilled + kernel.workspace) * lanes;
    pool_ = pool.entries();
    code_ = executable(code.code());
}

std::shared_ptr<std::uint8_t> executable(const std::vector<std::uint8_t>& code) {
    void* const pages = mmap(nullptr, code.size(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) throw std::bad_alloc();
    std::shared_ptr<std::uint8_t> copy(static_cast<std::uint8_t*>(pages),
                                       [size = code.size()](std::uint8_t* own) { munmap(own, size); });
    std::ranges::copy(code, copy.get());
    if (mprotect(pages, code.size(), PROT_READ | PROT_EXEC) != 0) {
        throw std::system_error(errno, std::generic_category(),
                                "this system forbids code that is made in memory. Give --vector-width 2, which uses a "
                                "C compiler instead");
    }
    return copy;
}

MachineCode MachineCode::with_parameters(const std::vector<double>& parameters) const {
    MachineCode copy = *this;
    std::ranges::copy(ConstantPool(parameters, is_single_).entries(), copy.pool_.begin());
    return copy;
}

void MachineCode::run(Batch& batch, std::span<const double> arguments, std::span<const double* const> tables) const {
    HEMERA_EXPECT(arguments.size() <= jit::most_arguments);
    thread_local jit::AlignedBuffer workspace;
    thread_local std::vector<std::uint64_t> frame_and_tables;
    workspace.reserve(workspace_doubles_);
    Frame frame{batch.data(),
                batch.data() + (batch.size() + points_per_vector_ - 1) / points_per_vector_ * points_per_vector_,
                batch.stride() * sizeof(double),
                reinterpret_cast<std::byte*>(workspace.data()),
                pool_.data(),
                schedule_.data(),
                code_.get(),
                {}};
    std::ranges::transform(arguments, frame.arguments.begin(),
                           [&](double argument) { return bits_in_precision(argument, is_single_); });
    frame_and_tables.resize(sizeof frame / sizeof(std::uint64_t));
    std::memcpy(frame_and_tables.data(), &frame, sizeof frame);
    for (const double* table : tables) frame_and_tables.push_back(reinterpret_cast<std::uint64_t>(table));
    reinterpret_cast<void (*)(const void*)>(code_.get())(frame_and_tables.data());
}

}  // namespace hemera::x86
