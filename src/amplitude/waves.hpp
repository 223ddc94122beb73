#pragma once

#include <span>
#include <vector>

#include "kernel/complex.hpp"
#include "kernel/four_vector.hpp"
#include "kernel/subroutine.hpp"

// External states and propagators.
//
// Every fermion line is a column spinor in the chiral basis, left-handed half first: u for an incoming fermion or
// antifermion and v for an outgoing one. A vertex gets the barred spinor as psi^T C. So no line has a direction, and
// Majorana fermions need no rules of their own.
namespace hemera {

/// One state of a line: one component for a scalar, and four for a spinor or a vector with upper index.
using Wave = std::vector<Complex>;

constexpr std::size_t wave_size(int spin) {
    return spin == 1 ? 1 : 4;
}

/// Subroutines pass waves as the real and imaginary part of each component in turn.
void append(Reals& values, const Wave& wave);
Wave wave_at(std::span<const Real> values, std::size_t size);

/// Fermions: helicity -1, +1. Vectors: the two real polarisations along theta and phi, which have no time component
/// in this frame, and for a massive one the longitudinal. A particle at rest has its axis along z.
std::vector<Wave> external_states(int spin, const Momentum& momentum, Real mass, bool incoming);

/// The charge conjugation matrix C = i gamma^2 gamma^0 times a spinor.
Wave times_c(const Wave& spinor);

/// The propagator's numerator, less its factor of i or -i, for an outgoing momentum.
/// Massive vectors are in unitary gauge, and massless ones in Feynman gauge.
Wave propagate(int spin, const Wave& amputated, const Momentum& momentum, Real mass, Real inverse_mass_squared);

/// Contracts a current with an amputated one.
Complex close(int spin, const Wave& current, const Wave& amputated);

}  // namespace hemera
