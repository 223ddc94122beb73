#include "jit/printers/list_source.hpp"

#include <map>
#include <set>

#include <fmt/format.h>

#include "jit/lists/list_plan.hpp"
#include "jit/printers/printer.hpp"

namespace hemera::jit {

namespace {

/// A further file is begun beyond this length, so that several cores can compile a large plan.
constexpr std::size_t usual_file_bytes = 100'000;

/// These macros give the statements of print_statements() their meaning. Each call is the body of a `do ... while (0)`.
constexpr std::string_view row_macros = R"(
typedef u64 integer;
typedef int mask;
#undef GUARD
#define GUARD(m) if (!(m)) break
#define REPEAT(m, length) again = (m)
#undef h_fma
#define h_fma(a, b, c) fma(a, b, c)
#define REAL(x) ((real)(x))
#define INTEGER(x) ((integer)(x))
#define LOADED_0 row
#define LOADED_1 partner
#define LOAD(column) REAL(LOADED_##column)
#define STORE(column, x) STORE_KIND(column, x)
#define STORE_VALUE(number, x) if (column##number != nowhere) column##number[row] = (x)
#define STORE_FLAG(number, x) column##number[row] = (x) != 0
#define STORE_OUTCOME(number, x) passes = (x) != 0
#define PARAMETER(i) REAL(parameters[i])
#define ARGUMENT(i) REAL(argument##i)
#define SLICE(k)
#define CELL(k, i) workspace[slice##k + (i)]
#define TO_CELL_integer(x) as_double(x)
#define FROM_CELL_integer(x) as_ulong(x)
#define TO_CELL_mask(x) REAL(x)
#define FROM_CELL_mask(x) ((x) != 0)
#define GATHER(number, index, offset) table##number[(index) + (offset)]
#define STREAM GATHER
#define h_to_integer(x) ((integer)(x))
#define h_to_real(i) REAL(i)
#define h_wide_multiply(a, b) ((integer)(u32)(a) * (u32)(b))
#define REMEMBERED 64
#define TALLY_UNIT 1024
)";

constexpr std::string_view pair_parameters =
    ", GLOBAL const double* __restrict firsts, GLOBAL const double* __restrict ends, GLOBAL double* __restrict counts, "
    "GLOBAL u64* __restrict outcomes, GLOBAL u32* tally, u32 room, u32 is_listing, GLOBAL double* __restrict sources, "
    "GLOBAL double* __restrict partners";

// Neighbouring rows mostly have overlapping ranges, so the threads of a warp find their partners in the same cache
// lines. A row reports to the tally each time that it has counted TALLY_UNIT pairs.
constexpr std::string_view before_pair_test = R"(
const int has_partners = firsts[row] < ends[row];
const u32 first = has_partners ? (u32)firsts[row] : 0;
const u32 end = has_partners ? (u32)ends[row] : 0;
u32 partner = first;
u32 found = 0;
u64 passed = 0;
if (is_listing) {
    found = (u32)counts[row];
    for (u64 left = outcomes[row]; left != 0; left &= left - 1, ++found) {
        sources[found] = row;
        partners[found] = first + (u32)h_count_ones(~left & (left - 1));
    }
    partner = end - first > REMEMBERED ? first + REMEMBERED : end;
}
for (; partner < end; ++partner) {
int passes = 0;
)";

constexpr std::string_view after_pair_test = R"(if (!passes) continue;
if (is_listing) {
    sources[found] = row;
    partners[found++] = partner;
} else {
    if (partner - first < REMEMBERED) passed |= (u64)1 << (partner - first);
    if (++found % TALLY_UNIT == 0 && h_count(tally) >= room / TALLY_UNIT) break;
}
}
if (is_listing) return;
counts[row] = found;
outcomes[row] = passed;
)";

/// Prints one call, in which the columns and parameters themselves take the place of the routine's operands.
std::string inlined_call(Routine routine, const std::uint32_t* operands) {
    std::string slices;
    for (std::size_t k = 0; k < routine.operands.size(); ++k) {
        if (routine.operands[k] == OperandKind::slice)
            slices += fmt::format("const u32 slice{} = {};\n", k, operands[k]);
    }
    for (Node& node : routine.nodes) {
        if (node.op == Op::load || node.op == Op::parameter) node.a = operands[node.a];
        if (node.op == Op::store) node.b = operands[node.b];
    }
    return fmt::format("do {{\n{}{}}} while (0);\n", slices, print_statements(routine, CellReads::once));
}

std::string inlined_schedule(const Kernel& kernel) {
    std::multiset<const std::uint32_t*> loop_starts;
    kernel.for_each_call([&](std::uint32_t index, const std::uint32_t* operands) {
        const Routine& routine = kernel.routines[index];
        if (routine.loop_length() > 0) loop_starts.insert(operands + routine.operands.size() - routine.loop_length());
    });
    std::string text = kernel.workspace == 0 ? "" : fmt::format("real workspace[{}] = {{0}};\n", kernel.workspace);
    if (kernel.has_loops()) text += "mask again;\n";
    kernel.for_each_call([&](std::uint32_t index, const std::uint32_t* operands) {
        for (std::size_t loops = loop_starts.count(operands - 1); loops > 0; --loops) text += "do {\n";
        text += inlined_call(kernel.routines[index], operands);
        if (kernel.routines[index].loop_length() > 0) text += "} while (again);\n";
    });
    return text;
}

std::string slot_declaration(const ListSlot& slot) {
    switch (slot.kind) {
        case ListSlot::Kind::parameters: return "GLOBAL const double* __restrict parameters";
        case ListSlot::Kind::table: return fmt::format("GLOBAL const double* __restrict table{}", slot.number);
        case ListSlot::Kind::loaded: return fmt::format("GLOBAL const double* __restrict column{}", slot.number);
        default: return fmt::format("GLOBAL double* __restrict column{}", slot.number);
    }
}

std::string_view store_macro(KernelUse use) {
    if (use == KernelUse::values_of_rows) return "STORE_VALUE";
    return use == KernelUse::test_of_rows ? "STORE_FLAG" : "STORE_OUTCOME";
}

/// Prints all of a kernel that follows its name.
std::string parameters_and_body(const Kernel& kernel, std::size_t most_arrays) {
    const bool is_of_pairs = kernel.use == KernelUse::test_of_pairs;
    std::string parameters = "u32 rows";
    for (std::size_t i = 0; i < most_arguments; ++i) parameters += fmt::format(", double argument{}", i);
    parameters += ", GLOBAL const double* nowhere, GLOBAL double* bundle, u32 stride";
    if (is_of_pairs) parameters += pair_parameters;
    std::string body = fmt::format("typedef {} real;\n#undef STORE_KIND\n#define STORE_KIND {}\n",
                                   kernel.is_single_precision ? "float" : "double", store_macro(kernel.use));
    for (std::size_t i = 0; const ListSlot& slot : list_slots(kernel)) {
        if (i < most_arrays) {
            parameters += ", " + slot_declaration(slot);
        } else {
            body += fmt::format("{} = bundle + (u64){} * stride;\n", slot_declaration(slot), i - most_arrays);
        }
        if (slot.kind == ListSlot::Kind::loaded) {
            body += fmt::format("#undef LOADED_{0}\n#define LOADED_{0} column{0}[{1}]\n", slot.number,
                                is_of_pairs && lists::is_read_at_partner(slot.number) ? "partner" : "row");
        }
        ++i;
    }
    return fmt::format("({}) {{\n{}const u32 row = BLOCK * THREADS + THREAD;\nif (row >= rows) return;\n{}{}{}}}\n",
                       parameters, body, is_of_pairs ? before_pair_test : "", inlined_schedule(kernel),
                       is_of_pairs ? after_pair_test : "");
}

}  // namespace

std::vector<ListSlot> list_slots(const Kernel& kernel) {
    std::vector<ListSlot> slots;
    if (!kernel.parameters.empty()) slots.push_back({ListSlot::Kind::parameters});
    for (std::size_t i = 0; i < kernel.tables.size(); ++i) slots.push_back({ListSlot::Kind::table, i});
    for (const std::uint32_t column : kernel.input_columns) {
        if (column >= lists::first_loaded_column) slots.push_back({ListSlot::Kind::loaded, column});
    }
    if (kernel.use == KernelUse::test_of_pairs) return slots;
    for (const std::uint32_t column : kernel.output_columns) slots.push_back({ListSlot::Kind::result, column});
    return slots;
}

ListSources list_sources(const GpuDialect& dialect, std::span<const Kernel> kernels, const ListLimits& limits) {
    const std::string prelude = fmt::format("{}{}#define THREADS {}u\n{}{}", dialect.prelude, dialect.no_contraction,
                                            limits.threads, scalar_operations(), row_macros);
    ListSources sources;
    std::map<std::string, ListSources::Place> known;
    for (const Kernel& kernel : kernels) {
        const auto [entry, is_new] = known.try_emplace(parameters_and_body(kernel, limits.arrays));
        if (is_new) {
            if (sources.files.empty() || sources.files.back().text.size() > usual_file_bytes)
                sources.files.push_back({prelude});
            ListSources::File& file = sources.files.back();
            entry->second = {sources.files.size() - 1, file.names.size()};
            file.names.push_back(fmt::format("step{}", file.names.size()));
            file.text += fmt::format("KERNEL(THREADS, 1) {}{}", file.names.back(), entry->first);
        }
        sources.places.push_back(entry->second);
    }
    return sources;
}

}  // namespace hemera::jit
