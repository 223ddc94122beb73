#include "physics/collider/beam_spectra.hpp"

#include <cmath>
#include <numbers>

namespace hemera {

namespace {

constexpr double alpha_over_pi_at_zero = 0.0072992701 / std::numbers::pi;

double lepton_mass(int lepton) {
    return std::abs(lepton) == 11 ? 0.511e-3 : 0.105658;
}

/// 1 - x, kept away from zero.
Real remainder_of(Real x) {
    return max(1 - x, 1e-15);
}

/// How a charged lepton radiates a boson.
struct Emission {
    /// The squared couplings to the left-handed and to the right-handed lepton.
    double left;
    double right;
    /// The mass that bounds the collinear logarithm.
    double mass;
};

Emission emission_of(const ElectroweakInputs& inputs, int lepton, int boson) {
    const double sine_squared = 1 - std::pow(inputs.w_mass / inputs.z_mass, 2);
    const double charge_squared = 4 * std::numbers::pi * inputs.alpha;
    const double weak_squared = charge_squared / sine_squared;
    if (boson == 22) return {charge_squared, charge_squared, lepton_mass(lepton)};
    if (boson != 23) return {weak_squared / 2, 0, inputs.w_mass};
    const double neutral_squared = weak_squared / (1 - sine_squared);
    return {neutral_squared * std::pow(sine_squared - 0.5, 2), neutral_squared * std::pow(sine_squared, 2),
            inputs.z_mass};
}

/// The integral over the virtuality, up to `q` in units of the dipole's 0.71 GeV^2. It is Budnev's equation (D.7), and
/// y is x^2 / (1 - x).
Real dipole_integral(Real y, Real q) {
    constexpr double a = 7.16;
    constexpr double b = -3.96;
    constexpr double c = 0.028;
    const Real r = 1 / (1 + q);
    const auto series = [](Real z) { return z * (1 + z * (0.5 + z / 3)); };
    return (1 + a * y) * (log(q * r) + series(r)) + (1 - b) * y * r * r * r / (4 * q) +
           c * (1 + y / 4) * (log(1 - b * r) + series(b * r));
}

}  // namespace

Real radiation_exponent(int lepton, Real scale_squared) {
    constexpr double alpha_from_fermi_constant = 0.007562397;
    const Real logarithm = log(max(scale_squared, 1) * std::pow(lepton_mass(lepton), -2));
    return alpha_from_fermi_constant / std::numbers::pi * (logarithm - 1);
}

Real radiating_lepton_density(int lepton, Real log_depth, Real scale_squared) {
    const Real beta = radiation_exponent(lepton, scale_squared);
    const Real depth = exp(max(log_depth, -600));
    const Real x = exp(-depth);
    // This is (1 - x) / t.
    const Real ratio = select(depth < 1e-5, 1 - depth / 2, (1 - x) / depth);
    const Real log_remainder = log_depth + log(ratio);
    // The series is that of beta (3/4 - gamma_E) - ln Gamma(1 + beta), whose coefficients are zeta(n) / n.
    const Real norm = beta * (0.75 - beta * (0.8224670334 - beta * (0.4006856344 - beta * 0.2705808084)));
    const Real soft = beta * exp(norm + beta * log_remainder) / ratio;
    const Real second_order = 4 * (1 + x) * log_remainder - (1 + 3 * x * x) / ratio + 5 + x;
    return x * (soft - depth * beta * ((1 + x) / 2 + beta / 8 * second_order));
}

Real effective_boson_density(const Beam& beam, const ElectroweakInputs& inputs, int boson, int helicity, Real x,
                             Real scale_squared) {
    const Emission emission = emission_of(inputs, beam.particle, boson);
    const bool is_antilepton = beam.particle < 0;
    const double norm = 1 / (8 * std::numbers::pi * std::numbers::pi);
    const double left = norm * (1 - beam.polarisation) * (is_antilepton ? emission.right : emission.left);
    const double right = norm * (1 + beam.polarisation) * (is_antilepton ? emission.left : emission.right);
    const Real rest = remainder_of(x);
    if (helicity == 0) return parameter(left + right) * rest;
    const Real least = parameter(emission.mass * emission.mass) * (beam.spectrum == BeamSpectrum::eva_pt ? rest : 1);
    // A hard boson takes the lepton's handedness.
    const Real splitting =
        parameter(helicity < 0 ? left : right) + parameter(helicity < 0 ? right : left) * rest * rest;
    return splitting / 2 * log(max(scale_squared / least, 1));
}

Real equivalent_photon_density(int emitter, Real x, Real scale_squared) {
    const bool is_proton = std::abs(emitter) == proton;
    const double mass_squared = std::pow(is_proton ? proton_mass : lepton_mass(emitter), 2);
    const Real rest = remainder_of(x);
    const Real y = x * x / rest;
    const Real least = mass_squared * y;
    const Real greatest = max(scale_squared, least);
    if (is_proton) {
        constexpr double dipole = 0.71;
        const Real integral = dipole_integral(y, greatest / dipole) - dipole_integral(y, least / dipole);
        return max(alpha_over_pi_at_zero * rest * integral, 0);
    }
    const Real of_mass = 2 * rest * (least / greatest - 1);
    return max(alpha_over_pi_at_zero / 2 * ((1 + rest * rest) * log(greatest / least) + of_mass), 0);
}

}  // namespace hemera
