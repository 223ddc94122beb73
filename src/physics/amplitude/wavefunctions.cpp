#include "physics/amplitude/wavefunctions.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <span>
#include <tuple>

namespace hemera {

namespace {

/// The size and the angles of a three-momentum. They stay finite along the z axis and at rest.
struct Direction {
    Direction(const Momentum& p, int z_direction) {
        if (z_direction != 0) {
            size = abs(p.z);
            cos_theta = z_direction;
            cos_phi = 1;
            return;
        }
        const Real pt = sqrt(p.pt_squared());
        size = sqrt(p.pt_squared() + square(p.z));
        const Mask moving = size > 0;
        const Mask off_axis = pt > 0;
        const Real inverse_size = 1 / select(moving, size, 1);
        const Real inverse_pt = 1 / select(off_axis, pt, 1);
        cos_theta = select(moving, p.z * inverse_size, 1);
        sin_theta = pt * inverse_size;
        cos_phi = select(off_axis, p.x * inverse_pt, 1);
        sin_phi = p.y * inverse_pt;
    }

    Real size;
    Real cos_theta;
    Real sin_theta;
    Real cos_phi;
    Real sin_phi;
};

/// Gives the spinors u of an incoming fermion or v of an outgoing one, for the helicities -1/2 and +1/2.
std::vector<Wavefunction> spinors(const Momentum& momentum, const Direction& n, Real mass, bool incoming) {
    // The smaller of the half-angle functions comes from sin(theta), which keeps it accurate near the beams.
    const Real larger = sqrt((1 + abs(n.cos_theta)) / 2);
    const Real smaller = n.sin_theta / (2 * larger);
    const Mask forward = n.cos_theta >= 0;
    const Complex cos_half{select(forward, larger, smaller)};
    const Complex sin_half = select(forward, smaller, larger) * Complex{n.cos_phi, n.sin_phi};
    const std::array along{cos_half, sin_half};
    const std::array against{-conjugate(sin_half), cos_half};
    // These are sqrt(E + |p|) and sqrt(E - |p|). The second is taken from the mass, which avoids a cancellation.
    const Real big = sqrt(momentum.e + n.size);
    const Real small = mass / big;
    const auto spinor = [](Real left, Real right, const std::array<Complex, 2>& spin) {
        return Wavefunction{left * spin[0], left * spin[1], right * spin[0], right * spin[1]};
    };
    if (incoming) return {spinor(big, small, against), spinor(small, big, along)};
    return {spinor(small, -big, along), spinor(-big, small, against)};
}

/// Gives a vector's two linear polarisations and, if it has a mass, the longitudinal one.
std::vector<Wavefunction> polarisations(const Momentum& momentum, const Direction& n, Real mass) {
    std::vector<Wavefunction> states{{{}, {n.cos_theta * n.cos_phi}, {n.cos_theta * n.sin_phi}, {-n.sin_theta}},
                                     {{}, {-n.sin_phi}, {n.cos_phi}, {}}};
    if (mass.is(0)) return states;
    const Real inverse_mass = 1 / mass;
    const Real gamma = momentum.e * inverse_mass;
    const Real transverse = gamma * n.sin_theta;
    states.push_back(
        {{n.size * inverse_mass}, {transverse * n.cos_phi}, {transverse * n.sin_phi}, {gamma * n.cos_theta}});
    return states;
}

/// Gives the real states of spin 2, which are the symmetric and traceless products of a vector's states. Two of them
/// span the helicities +-2, the next two +-1, and the last has helicity 0.
std::vector<Wavefunction> tensor_polarisations(const std::vector<Wavefunction>& vectors) {
    using Term = std::tuple<double, std::size_t, std::size_t>;
    const double half = 1 / std::numbers::sqrt2;
    const double sixth = 1 / std::sqrt(6.0);
    const std::vector<std::vector<Term>> all{{{half, 0, 0}, {-half, 1, 1}},
                                             {{half, 0, 1}, {half, 1, 0}},
                                             {{half, 0, 2}, {half, 2, 0}},
                                             {{half, 1, 2}, {half, 2, 1}},
                                             {{sixth, 0, 0}, {sixth, 1, 1}, {-2 * sixth, 2, 2}}};
    std::vector<Wavefunction> states;
    for (const std::vector<Term>& terms : std::span(all).first(vectors.size() == 2 ? 2 : 5)) {
        Wavefunction& state = states.emplace_back(16);
        for (const auto& [factor, left, right] : terms) {
            for (std::size_t i = 0; i < 16; ++i)
                state[i] += Real(factor) * (vectors[left][i / 4] * vectors[right][i % 4]);
        }
    }
    return states;
}

/// Gives the states of spin 3/2 with the helicities -3/2, 3/2, -1/2 and 1/2, from those of a spinor and a vector. The
/// helicity h / 2 is sqrt(2/3) e_0 u + h (a a-slash + b b-slash) gamma_5 u / sqrt(6), with the spinor u of that
/// helicity. This is the Clebsch-Gordan sum in a form that is free of the states' phases.
std::vector<Wavefunction> vector_spinors(const std::vector<Wavefunction>& halves,
                                         const std::vector<Wavefunction>& vectors, bool incoming) {
    std::vector<Wavefunction> states(vectors.size() == 2 ? 2 : 4, Wavefunction(16));
    const auto add = [](Wavefunction& state, Complex factor, const Wavefunction& vector, const Wavefunction& spinor) {
        for (std::size_t i = 0; i < 16; ++i) state[i] += factor * vector[i / 4] * spinor[i % 4];
    };
    for (std::size_t side = 0; side < 2; ++side) {
        const double h = side == 0 ? -1 : 1;
        const Wavefunction& u = halves[side];
        add(states[side], {1 / std::numbers::sqrt2}, vectors[0], u);
        add(states[side], {0, (incoming ? h : -h) / std::numbers::sqrt2}, vectors[1], u);
        if (states.size() == 2) continue;
        add(states[2 + side], {std::sqrt(2.0 / 3)}, vectors[2], u);
        for (const Wavefunction& e : std::span(vectors).first(2)) {
            add(states[2 + side], {h / std::sqrt(6.0)}, e,
                slashed({e[0].re, e[1].re, e[2].re, e[3].re}, {-u[0], -u[1], u[2], u[3]}));
        }
    }
    return states;
}

}  // namespace

std::vector<Wavefunction> ExternalStates::wavefunctions(const Momentum& momentum, Real mass) const {
    HEMERA_EXPECT(spin >= 1 && spin <= 5);
    if (spin == 1) return {{{1}}};
    const Direction n(momentum, z_direction);
    std::vector<Wavefunction> all =
        spin == 2 ? spinors(momentum, n, mass, is_incoming) : polarisations(momentum, n, mass);
    if (spin == 4) all = vector_spinors(spinors(momentum, n, mass, is_incoming), all, is_incoming);
    if (spin == 5) all = tensor_polarisations(all);
    std::vector<Wavefunction> states;
    for (const int helicity : helicities) {
        // The states come in pairs, by falling |helicity|.
        const std::size_t first = static_cast<std::size_t>(spin - 1 - (spin % 2 + 1) * std::abs(helicity));
        Wavefunction& state = states.emplace_back(all[first + (helicity > 0 ? 1 : 0)]);
        if (spin % 2 == 0 || std::ranges::count(helicities, -helicity) > 0) continue;
        // A boson that has only one of the helicities +-h needs the circular polarisation itself.
        const Complex phase{0, (helicity > 0) == is_incoming ? 1 : -1};
        for (std::size_t i = 0; i < state.size(); ++i)
            state[i] = Real(1 / std::numbers::sqrt2) * (all[first][i] + phase * all[first + 1][i]);
    }
    return states;
}

Wavefunction times_c(const Wavefunction& spinor) {
    Wavefunction result;
    result.reserve(spinor.size());
    for (std::size_t i = 0; i < spinor.size(); i += 4)
        result.insert(result.end(), {spinor[i + 1], -spinor[i], -spinor[i + 3], spinor[i + 2]});
    return result;
}

Wavefunction slashed(const Momentum& p, const Wavefunction& spinor) {
    const Real plus = p.e + p.z;
    const Real minus = p.e - p.z;
    const Complex across{p.x, p.y};
    return {minus * spinor[2] - conjugate(across) * spinor[3], plus * spinor[3] - across * spinor[2],
            plus * spinor[0] + conjugate(across) * spinor[1], minus * spinor[1] + across * spinor[0]};
}

Complex invariant_product(int spin, const Wavefunction& a, const Wavefunction& b) {
    HEMERA_EXPECT(a.size() == component_count(spin) && b.size() == a.size());
    const Wavefunction dual = spin % 2 == 0 ? times_c(b) : b;
    Complex sum;
    for (std::size_t i = 0; i < dual.size(); ++i) {
        // The metric gives a minus sign for each spatial index.
        const bool changes_sign = (spin % 2 == 1 && i % 4 > 0) != (i / 4 > 0);
        sum += a[i] * (changes_sign ? -dual[i] : dual[i]);
    }
    return sum;
}

}  // namespace hemera
