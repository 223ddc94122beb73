// A loop keeps its state in one slice of the workspace. A call before the loop copies the start values there. The body
// is a stretch of the main graph, and a last call copies the next values there and goes back if any point needs it.
#include "jit/ir/repetition.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "jit/ir/recording.hpp"

namespace hemera::jit {

namespace {

/// Records a call that copies values to the slice of a loop, and returns them as they are read from there. If
/// `goes_on` is given, the call closes the loop.
Reals carry(const Reals& values, std::uint32_t slice, std::optional<Mask> goes_on) {
    Recording& recording = Recording::current();
    const auto first_operand = static_cast<std::uint32_t>(recording.operands.size());
    Routine routine{{}, {OperandKind::slice}};
    recording.operands.push_back({slice});
    const auto fetch = [&](Ref ref, Type type) {
        routine.nodes.push_back({Op::cell, type, static_cast<std::uint32_t>(routine.operands.size())});
        routine.operands.push_back(OperandKind::slice);
        recording.operands.push_back({static_cast<std::uint32_t>(index_of(ref)), true});
        return ref_to(routine.nodes.size() - 1) ^ sign_of(ref);
    };
    const auto cells = static_cast<std::uint32_t>(values.size());
    for (std::uint32_t cell = 0; cell < cells; ++cell)
        routine.nodes.push_back({Op::save, Type::real, fetch(values[cell].ref(), Type::real), 0, cell});
    if (goes_on) routine.nodes.push_back({Op::repeat, Type::mask, fetch(goes_on->ref(), Type::mask)});

    recording.calls.push_back({recording.add_routine(std::move(routine)),
                               static_cast<std::uint32_t>(recording.main.nodes().size()), cells, first_operand,
                               goes_on ? std::optional(slice) : std::nullopt});
    Reals carried;
    for (std::uint32_t cell = 0; cell < cells; ++cell)
        carried.push_back(Real::from_ref(recording.main.append({Op::cell, Type::real, slice, cell})));
    return carried;
}

/// Traces the body. Its own loops then know which points are only waiting for their neighbours.
Mask trace_round(Reals& state, Mask is_idle, const std::function<Mask(Reals&)>& body) {
    Recording& recording = Recording::current();
    const std::size_t first_node = recording.main.nodes().size();
    const std::optional<Ref> outer = std::exchange(recording.idle_points, is_idle.ref());
    const Mask is_finished = body(state);
    recording.idle_points = outer;
    if (std::ranges::count(std::span(recording.main.nodes()).subspan(first_node), Op::store, &Node::op) > 0)
        throw std::logic_error("the body of a loop writes a column");
    return is_finished;
}

}  // namespace

Repeated<Reals> repeat_numbers(const Reals& start, std::size_t limit, const std::function<Mask(Reals&)>& body) {
    HEMERA_EXPECT(limit >= 1);
    const Recording& recording = Recording::current();
    if (recording.graph != &recording.main) throw std::logic_error("a loop lies inside a subroutine");
    const Mask is_idle_outside = recording.idle_points ? Mask(Real::from_ref(*recording.idle_points)) : Mask(false);
    const auto slice = static_cast<std::uint32_t>(recording.calls.size());
    const auto most_rounds = static_cast<double>(limit);

    // The last cell counts the rounds, and turns negative once the point has finished. Points that reach the limit all
    // do so in the same round, which is the last.
    Reals cells = start;
    cells.emplace_back(0);
    cells = carry(cells, slice, std::nullopt);
    const Mask is_frozen = cells.back() < 0;
    const Real rounds = cells.back() + 1;
    Reals next(cells.begin(), cells.end() - 1);
    const Mask is_finished = trace_round(next, is_frozen || is_idle_outside, body) || is_idle_outside;
    next.push_back(select(is_finished, -rounds, rounds));
    for (std::size_t i = 0; i < next.size(); ++i) next[i] = select(is_frozen, cells[i], next[i]);
    cells = carry(next, slice, next.back() > 0 && next.back() < most_rounds);

    const Real count = cells.back();
    cells.pop_back();
    return {std::move(cells), abs(count), count < 0};
}

}  // namespace hemera::jit
