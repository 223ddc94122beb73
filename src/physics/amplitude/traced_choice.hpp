// Draws one of several alternatives inside a kernel, according to their weights.
#pragma once

#include <cstddef>

#include "jit/ir/subroutine.hpp"

namespace hemera {

/// Inverts the cumulative sum of the weights, in calls whose length does not grow with their number. An object serves
/// one trace.
class TracedChoice {
  public:
    TracedChoice();

    /// Gives the index i with a probability in proportion to weights[i], if `random` is uniform in (0, 1). The index is
    /// valid whatever the weights are. It is 0 if they all vanish, or if one is NaN.
    Real draw(const Reals& weights, Real random);
    /// Gives `count` numbers, of which that at the index is 1 and all others are 0.
    Reals indicators(Real index, std::size_t count);

  private:
    Subroutine<Reals(Real start, Reals weights)> accumulate_;
    Subroutine<Real(Real count, Real target, const Reals& sums)> count_below_;
    Subroutine<Reals(Real index, Reals candidates)> compare_;
};

}  // namespace hemera
