#include "jit/x86/list_code.hpp"

#include <algorithm>
#include <new>
#include <numeric>
#include <ranges>
#include <utility>

#include "jit/x86/convention.hpp"
#include "jit/x86/machine_code.hpp"
#include "jit/x86/routine_writer.hpp"

namespace hemera::x86 {

namespace {

using lists::PairGroup;

/// What a launch needs beyond its Frame. It lies just before that, since the addresses of the arrays follow the Frame.
struct ListFrame {
    std::array<double, lists::group_size> lane_numbers{0, 1, 2, 3, 4, 5, 6, 7};
    std::size_t first = 0;
    std::size_t end = 0;
    const PairGroup* pairs;
    std::uint8_t* passed;
    /// An index passes through here on its way to a vector register.
    std::uint64_t index = 0;
};

/// These are the registers of convention.hpp for the schedule, the columns and the code, which this loop does not have.
constexpr Gpr counter_register = columns_register;
constexpr Gpr passed_register = operands_register;
/// This holds the lanes that have passed in the first vector of a group.
constexpr Gpr lanes_register = code_register;

constexpr Operand in_list_frame(std::size_t offset) {
    return at(frame_register, static_cast<std::int64_t>(offset) - static_cast<std::int64_t>(sizeof(ListFrame)));
}

class ListLoop : public ColumnWriter {
  public:
    ListLoop(const ListRoutine& routine, Encoder& code) : routine_(routine), code_(code) {}

    /// Writes the entry point, a function void(const Frame*), up to the start of the routine.
    void write_head() {
        for (const Gpr reg : saved_registers) code_.narrow({0xff}, 6, in_register(reg));  // push
        code_.load(frame_register, in_register(rdi));
        code_.load(workspace_register, in_frame(offsetof(Frame, workspace)));
        code_.load(pool_register, in_frame(offsetof(Frame, pool)));
        code_.load(passed_register, in_list_frame(offsetof(ListFrame, passed)));
        code_.load(counter(), in_list_frame(offsetof(ListFrame, first)));
        while (code_.code().size() % 32 != 0) code_.byte(0x90);  // nop
        start_ = code_.code().size();
        if (is_of_pairs()) {
            code_.load(rax, in_list_frame(offsetof(ListFrame, pairs)));
            code_.load_32_bits(row_register, at(rax, counter_register, 3, offsetof(PairGroup, row)));
            code_.load_32_bits(partner_register, at(rax, counter_register, 3, offsetof(PairGroup, first_partner)));
        }
        constexpr Opcode vcvttsd2si{Opcode::plain_f2, Opcode::x0f, 0x2c};
        for (const NamedRow& row : routine_.named_rows)
            code_.vex(vcvttsd2si, row.reg, 0, entry(row.source), Width::xmm);
    }

    void write_tail() {
        if (routine_.use != jit::KernelUse::values_of_rows) write_passed_lanes();
        code_.load_address(counter(), at(counter(), is_of_pairs() ? 1 : static_cast<std::int64_t>(routine_.points)));
        code_.wide({0x3b}, counter(), in_list_frame(offsetof(ListFrame, end)));  // cmp
        code_.bytes({0x0f, 0x82});                                               // jb
        code_.word(static_cast<std::uint32_t>(start_ - code_.code().size() - sizeof(std::uint32_t)));
        for (const Gpr reg : saved_registers | std::views::reverse) code_.narrow({0x8f}, 0, in_register(reg));  // pop
        code_.bytes({0xc5, 0xf8, 0x77, 0xc3});  // vzeroupper; ret
    }

    void read(std::uint32_t operand, unsigned result) override {
        const Access& access = routine_.accesses[operand];
        if (access.kind == Access::Kind::vector) return code_.vector(vload, result, 0, entry(access));
        if (access.kind == Access::Kind::number) return code_.broadcast(result, entry(access));
        if (access.kind == Access::Kind::lane_numbers)
            return code_.vector(vload, result, 0,
                                in_list_frame(offsetof(ListFrame, lane_numbers) + sizeof(double) * access.offset));
        code_.wide({0x89}, access.index, in_list_frame(offsetof(ListFrame, index)));  // mov
        code_.broadcast(result, in_list_frame(offsetof(ListFrame, index)));
    }

    void write(std::uint32_t operand, unsigned value) override {
        const Access& access = routine_.accesses[operand];
        if (access.kind == Access::Kind::vector) return code_.vector(vstore, value, 0, entry(access));
        if (access.offset == 0) return code_.mask_bits(lanes_register, value);
        forget_rax();
        code_.mask_bits(rax, value);
        code_.narrow({0xc1}, 4, in_register(rax));  // shl
        code_.byte(access.offset);
        code_.narrow({0x0b}, lanes_register, in_register(rax));  // or
    }

    void forget_rax() override { array_in_rax_.reset(); }

  private:
    bool is_of_pairs() const { return routine_.use == jit::KernelUse::test_of_pairs; }
    Gpr counter() const { return is_of_pairs() ? counter_register : row_register; }

    Operand entry(const Access& access) {
        if (std::exchange(array_in_rax_, access.array) != access.array)
            code_.load(rax, in_frame(sizeof(Frame) + sizeof(double*) * access.array));
        return at(rax, access.index, code_.is_single() ? 2 : 3, std::int64_t{access.offset} * code_.number_bytes());
    }

    void write_passed_lanes() {
        code_.narrow({0x88}, lanes_register, at(passed_register, 0));  // mov of one byte
        code_.load_address(passed_register, at(passed_register, 1));
    }

    const ListRoutine& routine_;
    Encoder& code_;
    std::size_t start_ = 0;
    std::optional<std::uint32_t> array_in_rax_;
};

struct Frames {
    ListFrame list;
    Frame frame;
};

/// Returns this thread's frames, followed by the addresses of the tables and of that many columns, and by room for
/// more.
Frames& frames_of(const lists::HostLaunch& launch, std::size_t columns, std::size_t further_columns) {
    thread_local std::vector<std::uint64_t> words;
    constexpr std::size_t frame_words = sizeof(Frames) / sizeof(std::uint64_t);
    words.resize(std::max(words.size(), frame_words + launch.tables.size() + columns + further_columns));
    Frames& frames = *new (words.data()) Frames{.list = {.pairs = launch.pairs, .passed = launch.passed}, .frame = {}};
    std::ranges::transform(launch.arguments, frames.frame.arguments.begin(), std::bit_cast<std::uint64_t, double>);
    frames.frame.arguments[last_row_argument] = std::bit_cast<std::uint64_t>(static_cast<double>(launch.end - 1));
    std::uint64_t* next = words.data() + frame_words;
    for (const std::span<const double> table : launch.tables) *next++ = reinterpret_cast<std::uint64_t>(table.data());
    for (const float* column : launch.rounded_columns) *next++ = reinterpret_cast<std::uint64_t>(column);
    for (const double* column : launch.columns.first(columns).subspan(launch.rounded_columns.size()))
        *next++ = reinterpret_cast<std::uint64_t>(column);
    return frames;
}

}  // namespace

ListCode::ListCode(const jit::Kernel& kernel, std::size_t lanes) {
    for (const auto* columns : {&kernel.input_columns, &kernel.output_columns}) {
        if (!columns->empty()) own_columns_ = std::max<std::size_t>(own_columns_, columns->back() + 1);
    }
    const lists::Phases phases = lists::phases_of(kernel, own_columns_);
    passed_columns_ = phases.passed_columns;
    // A group of floats fills a vector of AVX2, so they never need AVX-512.
    Encoder code(lanes == 8 && !kernel.is_single_precision ? Width::zmm : Width::ymm, kernel.is_single_precision);
    ConstantPool pool(kernel.parameters, kernel.is_single_precision);
    // The phases name parameters by their own numbers. A list that is not null also tells that the operands are known.
    std::vector<std::uint32_t> operands(kernel.parameters.size() + 1);
    std::iota(operands.begin(), operands.end(), 0);
    for (const lists::Phase& phase : phases.phases) {
        const jit::KernelUse use = &phase == &phases.phases.back() ? kernel.use : jit::KernelUse::values_of_rows;
        const ListRoutine routine = list_routine(phase.nodes, use, kernel.tables.size(),
                                                 static_cast<std::size_t>(code.vector_bytes() / code.number_bytes()));
        phases_.push_back({code.code().size(), phase.distant_gathers});
        ListLoop loop(routine, code);
        loop.write_head();
        const Instructions instructions =
            with_latency_hidden(select_instructions(routine.routine, operands.data(), code, pool));
        spilled_doubles_ =
            std::max(spilled_doubles_, lanes * write_loop_body(instructions, operands.data(), loop, code));
        loop.write_tail();
    }
    pool_ = pool.entries();
    code_ = executable(code.code());
}

void ListCode::run(const lists::HostLaunch& launch) const {
    HEMERA_EXPECT(launch.first < launch.end && launch.arguments.size() <= jit::most_arguments);
    constexpr std::size_t rows_per_block = 128;
    // An odd number of cache lines spreads the passed columns over the cache's sets.
    constexpr std::size_t stride = rows_per_block + jit::AlignedBuffer::line_size;
    thread_local jit::AlignedBuffer workspace;
    workspace.reserve(passed_columns_ * stride + spilled_doubles_);
    Frames& frames = frames_of(launch, own_columns_ - lists::first_loaded_column, passed_columns_);
    frames.frame.workspace = reinterpret_cast<std::byte*>(workspace.data() + passed_columns_ * stride);
    frames.frame.pool = pool_.data();
    auto* const passed_columns = reinterpret_cast<std::uint64_t*>(&frames + 1) + launch.tables.size() + own_columns_ -
                                 lists::first_loaded_column;
    ListFrame& list = frames.list;
    for (list.first = launch.first; list.first < launch.end; list.first = list.end) {
        list.end = phases_.size() == 1 ? launch.end : std::min(list.first + rows_per_block, launch.end);
        if (launch.passed != nullptr) list.passed = launch.passed + (list.first - launch.first) / lists::group_size;
        // The code indexes a passed column by the row, so the block's first row must lead to its start.
        for (std::size_t i = 0; i < passed_columns_; ++i)
            passed_columns[i] =
                reinterpret_cast<std::uint64_t>(workspace.data() + i * stride) - list.first * sizeof(double);
        for (const PhaseCode& phase : phases_) {
            for (const auto& [table, column] : phase.prefetched) {
                for (const double index : std::span(workspace.data() + column * stride, list.end - list.first))
                    __builtin_prefetch(launch.tables[table].data() + std::bit_cast<std::uint64_t>(index));
            }
            reinterpret_cast<void (*)(const Frame*)>(code_.get() + phase.offset)(&frames.frame);
        }
    }
}

}  // namespace hemera::x86
