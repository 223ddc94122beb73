// Integrates a fine pulse shape over the samples, for any delay.
#pragma once

#include "jit/ir/traced_values.hpp"
#include "physics/calorimeter/calorimeter.hpp"

namespace hemera::pulses {

/// The shape is constant within each bin, so a sample's share of the pulse is linear in the delay between two bin
/// edges. A table of the shares at those edges therefore gives them exactly.
class ShiftedShape {
  public:
    explicit ShiftedShape(const FineShape& shape);

    /// The time by which a pulse of that sampled charge starts after the start of its first sample.
    Real delay(Real charge) const;
    /// The share of the pulse in the sample that lies `offset` after its first, which may be negative. The delay must
    /// be one that delay() gives, changed by at most the jitter.
    Real share(Real delay, int offset) const;

  private:
    FineShape shape_;
    /// The least and the greatest delay, in whole bins.
    int least_delay_;
    int greatest_delay_;
    /// The share of the pulse in the sample that starts at each bin edge, from the edge `first_edge_` on.
    jit::Table shares_;
    int first_edge_;
};

}  // namespace hemera::pulses
