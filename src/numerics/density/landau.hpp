// The Landau distribution of a charged particle's energy loss in a thin layer (Landau, J. Phys. USSR 8 (1944) 201).
#pragma once

#include "jit/ir/traced.hpp"

namespace hemera {

/// The logarithm of phi(lambda) = (1 / pi) * the integral of exp(-t ln t - lambda t) sin(pi t) over t > 0. Its peak is
/// at lambda = -0.2228.
Real log_landau(Real lambda);

}  // namespace hemera
