#include "jit/ir/kernel_bytes.hpp"

#include <tuple>
#include <utility>

namespace hemera::jit {

namespace {

/// Most numbers in a kernel are small. Each byte holds seven bits of one, and its top bit says that more follow.
void put_small(Bytes& bytes, std::uint32_t number) {
    for (; number >= 0x80; number >>= 7) bytes += static_cast<char>(number | 0x80);
    bytes += static_cast<char>(number);
}

std::uint32_t take_small(const char*& at) {
    std::uint32_t number = 0;
    for (unsigned shift = 0;; shift += 7) {
        const auto byte = static_cast<unsigned char>(*at++);
        number |= std::uint32_t{byte & 0x7FU} << shift;
        if (byte < 0x80) return number;
    }
}

struct StoredRoutine {
    std::size_t count;
    Bytes nodes;
    std::vector<OperandKind> operands;

    static auto fields(auto& self) { return std::tie(self.count, self.nodes, self.operands); }
};

constexpr unsigned types = 3;

StoredRoutine stored_form(const Routine& routine) {
    StoredRoutine stored{routine.nodes.size(), {}, routine.operands};
    for (const auto& [op, type, a, b, c] : routine.nodes) {
        for (const std::uint32_t number : {types * static_cast<unsigned>(op) + static_cast<unsigned>(type), a, b, c})
            put_small(stored.nodes, number);
    }
    return stored;
}

Routine routine_from(StoredRoutine stored) {
    Routine routine{std::vector<Node>(stored.count), std::move(stored.operands)};
    for (const char* at = stored.nodes.data(); Node& node : routine.nodes) {
        const std::uint32_t kind = take_small(at);
        node = {static_cast<Op>(kind / types), static_cast<Type>(kind % types), take_small(at), take_small(at),
                take_small(at)};
    }
    return routine;
}

/// The members that are stored as they are. Naming all members makes a new one fail to compile here.
auto plain_members(auto& kernel) {
    auto& [routines, schedule, parameters, tables, inputs, outputs, workspace, operations, condition, is_single,
           is_exact, use] = kernel;
    return std::tie(parameters, inputs, outputs, workspace, operations, is_single, is_exact, use);
}

struct StoredKernel {
    std::vector<StoredRoutine> routines;
    Bytes schedule;
    /// Each table comes with whether it is the launch's.
    std::vector<std::pair<bool, std::vector<double>>> tables;
    /// This holds the index of the condition's column, if there is one.
    std::vector<std::size_t> condition;

    static auto fields(auto& self) { return std::tie(self.routines, self.schedule, self.tables, self.condition); }
};

}  // namespace

Bytes kernel_bytes(const Kernel& kernel) {
    StoredKernel stored;
    for (const Routine& routine : kernel.routines) stored.routines.push_back(stored_form(routine));
    for (const std::uint32_t number : kernel.schedule) put_small(stored.schedule, number);
    for (const Table& table : kernel.tables) stored.tables.emplace_back(!table, table ? *table : std::vector<double>());
    if (kernel.condition) stored.condition = {kernel.condition->index()};
    return pack(stored, plain_members(kernel));
}

Kernel kernel_from(std::string_view bytes) {
    Kernel kernel;
    StoredKernel stored;
    auto members = plain_members(kernel);
    get(bytes, stored);
    get(bytes, members);
    for (StoredRoutine& routine : stored.routines) kernel.routines.push_back(routine_from(std::move(routine)));
    for (const char* at = stored.schedule.data(); at != stored.schedule.data() + stored.schedule.size();)
        kernel.schedule.push_back(take_small(at));
    for (const auto& [is_launch_table, numbers] : stored.tables)
        kernel.tables.push_back(is_launch_table ? launch_table : std::make_shared<const std::vector<double>>(numbers));
    if (!stored.condition.empty()) kernel.condition = Column(stored.condition[0]);
    return kernel;
}

}  // namespace hemera::jit
