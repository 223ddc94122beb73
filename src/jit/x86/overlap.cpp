// Hides the latency of slow instructions by starting independent ones before their results are used.

#include <algorithm>
#include <numeric>

#include "jit/x86/instruction.hpp"

namespace hemera::x86 {

namespace {

/// Instructions move only within stretches of this many, which bounds what has to be spilled.
constexpr std::size_t stretch = 600;

/// Whether several slow instructions each wait for the one before, as the pivots of a factorisation do. None of them
/// can then overlap, and sorting would only add spills.
bool is_one_slow_chain(std::span<const Instruction> instructions, std::span<const std::uint32_t> waits) {
    constexpr std::uint32_t shortest_chain = 3;
    std::uint32_t length = 0;
    for (std::size_t i = 0; i < instructions.size(); ++i) {
        if (instructions[i].is_slow && waits[i] != length++) return false;
    }
    return length >= shortest_chain;
}

}  // namespace

Instructions with_latency_hidden(const Instructions& instructions) {
    // For each instruction, this counts the longest chain of slow instructions in its stretch that it must wait for.
    // Sorting by that count puts independent slow instructions next to each other.
    std::vector<std::uint32_t> waits(instructions.size());
    std::vector<Value> order(instructions.size());
    std::iota(order.begin(), order.end(), 0);
    for (std::size_t first = 0; first < instructions.size(); first += stretch) {
        const std::size_t end = std::min(first + stretch, instructions.size());
        std::uint32_t after_effects = 0;
        for (std::size_t i = first; i < end; ++i) {
            const Instruction& instruction = instructions[i];
            for (const Value input : instruction.inputs()) {
                if (input >= first) waits[i] = std::max(waits[i], waits[input] + (instructions[input].is_slow ? 1 : 0));
            }
            // Reads and writes of columns, and guards, keep their order.
            if (instruction.form >= Form::write_column || instruction.form == Form::read_column)
                waits[i] = after_effects = std::max(waits[i], after_effects);
        }
        if (is_one_slow_chain(std::span(instructions).subspan(first, end - first), std::span(waits).subspan(first)))
            continue;
        std::ranges::stable_sort(std::span(order).subspan(first, end - first), {}, [&](Value i) { return waits[i]; });
    }
    std::vector<Value> moved(instructions.size());
    Instructions result;
    result.reserve(instructions.size());
    for (const Value i : order) {
        moved[i] = static_cast<Value>(result.size());
        Instruction& instruction = result.emplace_back(instructions[i]);
        for (Value& input : std::span(instruction.input).first(instruction.input_count)) input = moved[input];
    }
    return result;
}

}  // namespace hemera::x86
