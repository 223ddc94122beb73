#include "amplitude/waves.hpp"

#include "support/error.hpp"

namespace hemera {

namespace {

/// Valid along the axes and at rest too.
struct Direction {
    explicit Direction(const Momentum& p) {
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

std::vector<Wave> spinors(const Momentum& momentum, Real mass, bool incoming) {
    const Direction n(momentum);
    // The smaller of the half-angle functions comes from sin(theta), which keeps it accurate near the beams.
    const Real larger = sqrt((1 + abs(n.cos_theta)) / 2);
    const Real smaller = n.sin_theta / (2 * larger);
    const Mask forward = n.cos_theta >= 0;
    const Complex cos_half{select(forward, larger, smaller)};
    const Complex sin_half = select(forward, smaller, larger) * Complex{n.cos_phi, n.sin_phi};
    const std::array along{cos_half, sin_half};
    const std::array against{-conjugate(sin_half), cos_half};
    const Real big = sqrt(momentum.e + n.size);
    const Real small = mass / big;
    const auto spinor = [](Real left, Real right, const std::array<Complex, 2>& spin) {
        return Wave{left * spin[0], left * spin[1], right * spin[0], right * spin[1]};
    };
    if (incoming) return {spinor(big, small, against), spinor(small, big, along)};
    return {spinor(small, -big, along), spinor(-big, small, against)};
}

std::vector<Wave> polarisations(const Momentum& momentum, Real mass) {
    const Direction n(momentum);
    std::vector<Wave> states{{{}, {n.cos_theta * n.cos_phi}, {n.cos_theta * n.sin_phi}, {-n.sin_theta}},
                             {{}, {-n.sin_phi}, {n.cos_phi}, {}}};
    if (mass.is(0)) return states;
    const Real inverse_mass = 1 / mass;
    const Real gamma = momentum.e * inverse_mass;
    const Real transverse = gamma * n.sin_theta;
    states.push_back(
        {{n.size * inverse_mass}, {transverse * n.cos_phi}, {transverse * n.sin_phi}, {gamma * n.cos_theta}});
    return states;
}

Wave slashed(const Momentum& p, const Wave& spinor) {
    const Real plus = p.e + p.z;
    const Real minus = p.e - p.z;
    const Complex across{p.x, p.y};
    return {minus * spinor[2] - conjugate(across) * spinor[3], plus * spinor[3] - across * spinor[2],
            plus * spinor[0] + conjugate(across) * spinor[1], minus * spinor[1] + across * spinor[0]};
}

}  // namespace

void append(Reals& values, const Wave& wave) {
    for (const Complex& component : wave) values.insert(values.end(), {component.re, component.im});
}

Wave wave_at(std::span<const Real> values, std::size_t size) {
    Wave wave(size);
    for (std::size_t i = 0; i < size; ++i) wave[i] = {values[2 * i], values[2 * i + 1]};
    return wave;
}

std::vector<Wave> external_states(int spin, const Momentum& momentum, Real mass, bool incoming) {
    switch (spin) {
        case 1: return {{{1}}};
        case 2: return spinors(momentum, mass, incoming);
        case 3: return polarisations(momentum, mass);
        default: throw InputError("particles of spin {}/2 are not supported.", spin - 1);
    }
}

Wave times_c(const Wave& spinor) {
    return {spinor[1], -spinor[0], -spinor[3], spinor[2]};
}

Wave propagate(int spin, const Wave& amputated, const Momentum& momentum, Real mass, Real inverse_mass_squared) {
    if (spin == 1) return amputated;
    Wave result = amputated;
    if (spin == 2) {
        const Wave moved = slashed(momentum, amputated);
        for (std::size_t i = 0; i < 4; ++i) result[i] = mass * amputated[i] - moved[i];
        return result;
    }
    const Wave k{{momentum.e}, {momentum.x}, {momentum.y}, {momentum.z}};
    const Complex longitudinal = inverse_mass_squared * close(spin, k, amputated);
    for (std::size_t i = 0; i < 4; ++i) result[i] = amputated[i] - k[i] * longitudinal;
    return result;
}

Complex close(int spin, const Wave& current, const Wave& amputated) {
    const Wave dual = spin == 2 ? times_c(amputated) : amputated;
    Complex sum;
    for (std::size_t i = 0; i < dual.size(); ++i) sum += current[i] * (spin == 3 && i > 0 ? -dual[i] : dual[i]);
    return sum;
}

}  // namespace hemera
