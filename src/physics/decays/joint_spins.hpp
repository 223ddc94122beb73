// Carries spin correlations from a production through its decays, one decay at a time. This is Richardson's
// algorithm (hep-ph/0110108), with a pure state in the place of its matrices.
//
// Helicities of stable particles and orthogonal components of colour do not interfere, so they can be drawn. What is
// left is one amplitude psi for each joint state of the particles that have not yet decayed. A decay with the
// amplitudes A has a probability in proportion to the norm of sum_h psi(h, others) A(h, products), and that sum is the
// next psi. By the Cauchy-Schwarz inequality, the norm is at most the sum of all |A|^2, so a ceiling for unpolarised
// decays holds in every event.
#pragma once

#include <array>
#include <complex>
#include <cstddef>
#include <span>
#include <vector>

namespace hemera {

using SpinAmplitudes = std::vector<std::complex<double>>;

/// The sum of the squared moduli.
double norm_of(const SpinAmplitudes& amplitudes);

/// The density matrix of one particle's helicities, with a trace of 1.
class SpinDensity {
  public:
    /// The particle has `states` helicities, which run fastest in `joint`.
    SpinDensity(const SpinAmplitudes& joint, std::size_t states);

    /// The sum of A^dagger rho A over some states of a decay's products. The parent's helicity runs fastest.
    double weight_of(std::span<const std::complex<double>> amplitudes) const;

  private:
    /// A particle of spin 2 has this many helicities.
    static constexpr std::size_t most_states = 5;

    std::size_t states_;
    /// Only the entries up to the diagonal are filled in.
    std::array<std::array<std::complex<double>, most_states>, most_states> matrix_{};
};

/// Replaces the first particle of a joint state, which has `states` helicities, by the unstable products of its decay.
/// In `amplitudes` the parent's helicity runs fastest. The result, in `next`, has the norm 1.
void find_state_after_decay(const SpinAmplitudes& joint, std::size_t states,
                            std::span<const std::complex<double>> amplitudes, SpinAmplitudes& next);

}  // namespace hemera
