#include "physics/decays/joint_spins.hpp"

#include <cmath>

#include "core/support/contracts.hpp"

namespace hemera {

namespace {

/// Gives a b*. Unlike the operator, this does not look for infinities.
std::complex<double> times_conjugate(std::complex<double> a, std::complex<double> b) {
    return {a.real() * b.real() + a.imag() * b.imag(), a.imag() * b.real() - a.real() * b.imag()};
}

}  // namespace

double norm_of(const SpinAmplitudes& amplitudes) {
    double sum = 0;
    for (const std::complex<double> amplitude : amplitudes) sum += times_conjugate(amplitude, amplitude).real();
    return sum;
}

SpinDensity::SpinDensity(const SpinAmplitudes& joint, std::size_t states) : states_(states) {
    HEMERA_EXPECT(states <= most_states && joint.size() % states == 0);
    const double scale = 1 / norm_of(joint);
    for (std::size_t others = 0; others < joint.size(); others += states) {
        for (std::size_t i = 0; i < states; ++i) {
            for (std::size_t j = 0; j <= i; ++j)
                matrix_[i][j] += scale * times_conjugate(joint[others + i], joint[others + j]);
        }
    }
}

double SpinDensity::weight_of(std::span<const std::complex<double>> amplitudes) const {
    double sum = 0;
    for (std::size_t products = 0; products < amplitudes.size(); products += states_) {
        for (std::size_t i = 0; i < states_; ++i) {
            for (std::size_t j = 0; j <= i; ++j) {
                const std::complex<double> pair = times_conjugate(amplitudes[products + j], amplitudes[products + i]);
                sum += (i == j ? 1 : 2) * times_conjugate(matrix_[i][j], pair).real();
            }
        }
    }
    return sum;
}

void find_state_after_decay(const SpinAmplitudes& joint, std::size_t states,
                            std::span<const std::complex<double>> amplitudes, SpinAmplitudes& next) {
    next.clear();
    for (std::size_t others = 0; others < joint.size(); others += states) {
        for (std::size_t products = 0; products < amplitudes.size(); products += states) {
            std::complex<double>& sum = next.emplace_back();
            for (std::size_t i = 0; i < states; ++i)
                sum += times_conjugate(joint[others + i], std::conj(amplitudes[products + i]));
        }
    }
    const double scale = 1 / std::sqrt(norm_of(next));
    for (std::complex<double>& amplitude : next) amplitude *= scale;
}

}  // namespace hemera
