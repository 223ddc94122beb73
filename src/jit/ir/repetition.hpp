// Loops whose number of rounds differs from point to point. This finds square roots by Heron's method:
//
//     const Repeated<Real> root = repeat(x, 50, [&](Real& y) {
//         const Real before = std::exchange(y, (y + x / y) / 2);
//         return abs(y - before) < 1e-12 * y;
//     });
//
// A vector of points repeats the body until its last point has finished. The state of the others stays frozen
// meanwhile, so no result depends on the neighbours of a point.
#pragma once

#include <cstddef>
#include <functional>
#include <stdexcept>

#include "jit/ir/traced_values.hpp"

namespace hemera::jit {

template <class State>
struct Repeated {
    State state;
    /// The number of rounds that the point took, which is at least 1.
    Real rounds;
    /// This is false if the point was stopped by the limit.
    Mask is_finished;
};

/// Does the work of repeat() for a plain list of numbers.
Repeated<Reals> repeat_numbers(const Reals& start, std::size_t limit, const std::function<Mask(Reals&)>& body);

/// Calls `body`, which changes a traced value (traced_values.hpp), until it returns true or has run `limit` times.
///
/// The body may read any value from before the loop, call subroutines, and have loops of its own. Its results leave it
/// only through the state. It also runs on the final state of a point while others go on, so it must be valid there.
/// A loop needs trace(), and cannot lie inside a subroutine. A GPU runs loops only in the kernels of plans on lists.
template <class State, class Body>
Repeated<State> repeat(State state, std::size_t limit, const Body& body) {
    const FlatValue start = flatten(state);
    const auto assign = [&](const Reals& numbers) {
        auto number = numbers.begin();
        refill(state, [&] { return *number++; });
    };
    const Repeated<Reals> end = repeat_numbers(start.numbers, limit, [&](Reals& numbers) {
        assign(numbers);
        const Mask is_finished = body(state);
        const FlatValue next = flatten(state);
        if (next.lengths != start.lengths) throw std::logic_error("the state of a loop changes its shape");
        numbers = next.numbers;
        return is_finished;
    });
    assign(end.state);
    return {std::move(state), end.rounds, end.is_finished};
}

}  // namespace hemera::jit
