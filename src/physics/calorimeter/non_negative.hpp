// Least squares with unknowns that may not be negative, by block principal pivoting (Portugal, Judice and Vicente,
// Math. Comp. 63 (1994) 625).
//
// Each unknown is either free or fixed at zero. A step solves for the free ones, and then flips all violators: the free
// unknowns that are negative, and the fixed ones whose increase would lower the sum of squares.
#pragma once

#include "physics/calorimeter/factorisation.hpp"

namespace hemera::pulses {

/// The problem is to minimise d^T matrix d / 2 - right_side^T d, where d is the unknowns less `origin`. Normal
/// equations lose many digits, but only those of d. So an origin near the solution makes it precise.
struct NormalEquations {
    Triangle matrix;
    Reals right_side;
    Reals origin;
};

struct NonNegativeSolution {
    Reals values;
    /// This is 1 for each free unknown, and 0 for each fixed one.
    Reals free;
    Mask is_found;
};

/// Starts with the unknowns that are 1 in `free`. `rounding` is the relative precision of the arithmetic.
NonNegativeSolution solve_non_negative(const NormalEquations& equations, const Reals& free, double rounding);

}  // namespace hemera::pulses
