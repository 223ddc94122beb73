// Boosts momenta into the rest frame of a particle or a system, and back.
#pragma once

#include <cmath>

#include "core/math/four_vector.hpp"

namespace hemera {

/// The momentum with the same three-momentum and that mass.
inline FourVector<double> with_mass(FourVector<double> momentum, double mass) {
    momentum.e = std::sqrt(momentum.spatial_dot(momentum) + mass * mass);
    return momentum;
}

class RestFrame {
  public:
    /// The frame in which momenta are given.
    RestFrame() = default;
    /// The energy is computed anew from the mass, since a file's momenta have few digits.
    RestFrame(const FourVector<double>& momentum, double mass) : velocity_(with_mass(momentum, mass) * (1 / mass)) {}
    explicit RestFrame(const FourVector<double>& momentum) : RestFrame(momentum, std::sqrt(momentum.mass_squared())) {}

    FourVector<double> into(const FourVector<double>& p) const { return p.boosted(velocity_.reversed(), 1); }
    FourVector<double> out_of(const FourVector<double>& p) const { return p.boosted(velocity_, 1); }

  private:
    FourVector<double> velocity_{1, 0, 0, 0};
};

}  // namespace hemera
