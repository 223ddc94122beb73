// Elementary functions from additions, multiplications, divisions and roots alone. Libraries round their own versions
// differently, whereas these give the same bits on every back end in an exact kernel. Their errors are a few units in
// the last place.
#pragma once

#include <span>

#include "jit/ir/traced.hpp"

namespace hemera::jit {

/// The lowest power comes first.
Real polynomial(std::span<const double> coefficients, Real x);

/// The argument must be in [2^-62, 2^62].
Real exact_log(Real x);
/// This is 0 at the origin, and pi on the negative x axis whatever the sign of the zero.
Real exact_atan2(Real y, Real x);
/// Near 0 the error is absolute, and not relative.
Real exact_asinh(Real x);

}  // namespace hemera::jit
