// The wavefunctions of external particles of spin 0, 1/2, 1, 3/2 and 2. This file fixes the conventions of all
// amplitudes.
//
// Metric. It is (+, -, -, -), and all Lorentz indices are stored as upper ones.
//
// Spinors. The Dirac matrices are in the chiral basis of HELAS (Murayama, Watanabe and Hagiwara, KEK report 91-11):
// gamma^mu = ((0, sigma^mu), (sigma-bar^mu, 0)), so the left-handed half of a spinor comes first. With
// w(+-) = sqrt(E +- |p|), and chi(h) as the two-component state of helicity h / 2 along p, the spinors are
//     u(p, h) = (w(-h) chi(h), w(h) chi(h)),            chi(+) = (cos(theta/2), exp(i phi) sin(theta/2)),
//     v(p, h) = (-h w(h) chi(-h), h w(-h) chi(-h)),     chi(-) = (-exp(-i phi) sin(theta/2), cos(theta/2)).
//
// Fermion flow. Every fermion line is a column spinor: u for an incoming fermion or antifermion, and v for an outgoing
// one. Where a vertex needs a barred spinor it takes psi^T C, with C = i gamma^2 gamma^0. So no line has a direction,
// and Majorana fermions need no rules of their own. This rests on the freedom to choose the fermion flow (Denner, Eck,
// Hahn and Kueblbeck, Nucl. Phys. B387 (1992) 467).
//
// Polarisation vectors. With theta and phi as the angles of p, the transverse ones are
//     a = (0, cos(theta) cos(phi), cos(theta) sin(phi), -sin(theta)),     b = (0, -sin(phi), cos(phi), 0),
// and the longitudinal one is (|p|, E p / |p|) / m. An incoming helicity +-1 is (a +- i b) / sqrt(2), and an outgoing
// one is its conjugate. HELAS has a further sign for helicity +1, which no squared amplitude depends on.
//
// Spin 3/2. A vector-spinor is four column spinors, one for each value of its Lorentz index.
//
// A particle at rest has its spin axis along z, and a momentum along z has phi = 0.
#pragma once

#include <compare>
#include <cstddef>
#include <vector>

#include "jit/ir/complex.hpp"
#include "physics/kinematics/momentum.hpp"

namespace hemera {

/// The components of an external state or of an off-shell current.
using Wavefunction = std::vector<Complex>;

/// A scalar has one component, a spinor or a vector four, and a vector-spinor or tensor 16. As in UFO models, and in
/// all of this folder, `spin` is 2s + 1.
constexpr std::size_t component_count(int spin) {
    return spin == 1 ? 1 : (spin > 3 ? 16 : 4);
}

/// All that is known of an external particle's states while a kernel is traced.
struct ExternalStates {
    /// Gives one wavefunction for each of the helicities. Where a boson has both -h and h, they are replaced by two
    /// linear polarisations a and b, which are real and so cost less. The sum over both states is the same.
    std::vector<Wavefunction> wavefunctions(const Momentum& momentum, Real mass) const;

    auto operator<=>(const ExternalStates&) const = default;

    int spin;
    /// The helicities are in the order of Polarisation::helicities().
    std::vector<int> helicities;
    bool is_incoming;
    /// This is 1 or -1 if the momentum is known to point along +z or -z, and else 0.
    int z_direction = 0;
};

/// Multiplies a spinor, or each spinor of a vector-spinor, by the charge conjugation matrix C.
Wavefunction times_c(const Wavefunction& spinor);

/// Multiplies a spinor by p-slash.
Wavefunction slashed(const Momentum& p, const Wavefunction& spinor);

/// The Lorentz-invariant product of two wavefunctions, without complex conjugation. It is a^T C b for spinors.
Complex invariant_product(int spin, const Wavefunction& a, const Wavefunction& b);

}  // namespace hemera
