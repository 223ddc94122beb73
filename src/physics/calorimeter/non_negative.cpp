#include "physics/calorimeter/non_negative.hpp"

#include <algorithm>

#include "jit/ir/repetition.hpp"

namespace hemera::pulses {

namespace {

constexpr std::size_t most_pivoting_steps = 1000;
/// After this many steps that fail to reduce the number of violators, only the last one is flipped. That is slow, but
/// cannot cycle.
constexpr double tries_of_all_violators = 3;
/// Rounding can make an unknown a violator both when it is free and when it is fixed. So the slope that frees an
/// unknown starts at the size of rounding errors, and grows by this factor with each step.
constexpr double growth_of_tolerance = 1.1;

struct Pivoting {
    Reals values;
    Reals free;
    Real fewest_violators;
    Real tries_left;
    /// The slope that frees an unknown.
    Real tolerance;
};

/// How fast the objective falls as each unknown grows, after a step. `slopes` says so before the step.
Reals slopes_after(const Reals& step, const Triangle& matrix, Reals slopes) {
    // The last unknowns are the first that back substitution gives.
    for (std::size_t k = step.size(); k-- > 0;) {
        for (std::size_t i = 0; i < step.size(); ++i) slopes[i] -= matrix[std::max(i, k)][std::min(i, k)] * step[k];
    }
    return slopes;
}

struct Violators {
    std::vector<Mask> is_negative;
    std::vector<Mask> would_grow;
};

/// Solves for the free unknowns, with the others at zero.
Violators solve_for_free(const NormalEquations& equations, double rounding, Pivoting& now) {
    Reals to_zero;
    for (std::size_t i = 0; i < now.free.size(); ++i)
        to_zero.push_back(select(now.free[i] > 0, 0, -equations.origin[i]));
    const Reals right_side = slopes_after(to_zero, equations.matrix, equations.right_side);
    const Reals step = Factorisation(equations.matrix, now.free, 16 * rounding).solve(right_side);
    const Reals slopes = slopes_after(step, equations.matrix, right_side);
    Violators violators;
    for (std::size_t i = 0; i < step.size(); ++i) {
        now.values[i] = (equations.origin[i] + to_zero[i]) + step[i];
        violators.is_negative.push_back(now.values[i] < 0);
        violators.would_grow.push_back(now.free[i] < 1 && slopes[i] > now.tolerance);
    }
    return violators;
}

/// Flips violators, and returns whether there were none. Neighbouring pulses are alike, and freeing both mostly makes
/// one of them negative. So an unknown waits while the one before it is freed, which saves a fifth of the steps.
Mask flip(const Violators& violators, Pivoting& now) {
    const auto& [is_negative, would_grow] = violators;
    Real count = 0;
    for (std::size_t i = 0; i < now.free.size(); ++i) count += select(is_negative[i] || would_grow[i], 1, 0);
    now.tries_left = select(count < now.fewest_violators, tries_of_all_violators, now.tries_left - 1);
    now.fewest_violators = min(count, now.fewest_violators);
    const Mask flips_one = now.tries_left < 0;
    Mask has_later(false);
    for (std::size_t i = now.free.size(); i-- > 0;) {
        const Mask waits = i > 0 ? would_grow[i] && would_grow[i - 1] : Mask(false);
        const Mask stays = (flips_one && has_later) || (!flips_one && waits);
        const Mask violates = is_negative[i] || would_grow[i];
        now.free[i] = select(stays, now.free[i], select(violates, 1 - now.free[i], now.free[i]));
        has_later = has_later || violates;
    }
    return !has_later;
}

}  // namespace

NonNegativeSolution solve_non_negative(const NormalEquations& equations, const Reals& free, double rounding) {
    Real steepest = 0;
    for (const Real slope : equations.right_side) steepest = max(abs(slope), steepest);
    const Pivoting start{Reals(free.size()), free, static_cast<double>(free.size() + 1), tries_of_all_violators,
                         rounding * steepest};
    const auto [end, steps, is_found] = jit::repeat(start, most_pivoting_steps, [&](Pivoting& now) {
        const Mask is_solved = flip(solve_for_free(equations, rounding, now), now);
        now.tolerance *= growth_of_tolerance;
        return is_solved;
    });
    return {end.values, end.free, is_found};
}

}  // namespace hemera::pulses
