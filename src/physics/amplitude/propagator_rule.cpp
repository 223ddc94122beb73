#include "physics/amplitude/propagator_rule.hpp"

#include <array>
#include <cstddef>
#include <optional>

#include "core/support/error.hpp"
#include "physics/amplitude/traced_structure.hpp"

namespace hemera {

namespace {

/// Multiplies a vector by g - k k / m^2, or by g alone if the line is massless.
Wavefunction projected(const Wavefunction& vector, const InternalLine& line) {
    const Wavefunction k = LorentzTensor::of(line.momentum, 0).values;
    const Complex longitudinal = line.inverse_mass_squared * invariant_product(3, k, vector);
    Wavefunction result(4);
    for (std::size_t i = 0; i < 4; ++i) result[i] = vector[i] - k[i] * longitudinal;
    return result;
}

/// Multiplies a tensor by (B^{mu rho} B^{nu sigma} + B^{mu sigma} B^{nu rho}) / 2 - B^{mu nu} B^{rho sigma} / 3, with
/// B = g - k k / m^2. Without a mass, B is g and the last factor is 1/2.
Wavefunction times_tensor_numerator(const Wavefunction& amputated, const InternalLine& line) {
    const Wavefunction k = LorentzTensor::of(line.momentum, 0).values;
    Wavefunction b(16);
    Wavefunction result(16);
    for (std::size_t i = 0; i < 16; ++i) {
        const double metric = i == 0 ? 1 : (i % 5 == 0 ? -1 : 0);
        b[i] = Complex{metric} - line.inverse_mass_squared * (k[i / 4] * k[i % 4]);
        result[i] = Real(0.5) * (amputated[i] + amputated[i % 4 * 4 + i / 4]);
    }
    const Complex trace = Real(line.mass.is_zero() ? 0.5 : 1.0 / 3) * invariant_product(5, b, result);
    for (int side = 0; side < 2; ++side) {
        const Wavefunction before = result;
        for (std::ptrdiff_t row = 0; row < 4; ++row) {
            const Wavefunction column = projected({before.begin() + 4 * row, before.begin() + 4 * row + 4}, line);
            for (std::size_t i = 0; i < 4; ++i) result[4 * i + row] = column[i];
        }
    }
    for (std::size_t i = 0; i < 16; ++i) result[i] = result[i] - b[i] * trace;
    return result;
}

/// Multiplies a spinor by m - p-slash, since the line's momentum runs against the flow of its column spinor.
Wavefunction times_dirac_numerator(const Wavefunction& spinor, const Momentum& momentum, const Complex& mass) {
    Wavefunction result = slashed(momentum, spinor);
    for (std::size_t i = 0; i < 4; ++i) result[i] = mass * spinor[i] - result[i];
    return result;
}

/// Multiplies a vector-spinor by the numerator of Rarita and Schwinger. With k as the momentum along the flow, it is
/// -(k-slash + m) (g^{mu nu} - k^mu k^nu / m^2) - (gamma^mu + k^mu / m) (k-slash - m) (gamma^nu + k^nu / m) / 3.
Wavefunction times_vector_spinor_numerator(const Wavefunction& amputated, const InternalLine& line) {
    const Wavefunction p = LorentzTensor::of(line.momentum, 0).values;
    const Complex inverse_mass = line.mass * line.inverse_mass_squared;
    const auto metric = [](std::size_t mu) { return Real(mu == 0 ? 1 : -1); };
    const auto times_shifted_gamma = [&](std::size_t mu, const Wavefunction& spinor) {
        std::array<Real, 4> axis{};
        axis[mu] = metric(mu);
        Wavefunction result = slashed({axis[0], axis[1], axis[2], axis[3]}, spinor);
        for (std::size_t i = 0; i < 4; ++i) result[i] = result[i] - inverse_mass * p[mu] * spinor[i];
        return result;
    };
    Wavefunction along(4);
    Wavefunction trace(4);
    for (std::size_t nu = 0; nu < 4; ++nu) {
        const Wavefunction spinor = state_in(amputated, nu, 4);
        const Wavefunction shifted = times_shifted_gamma(nu, spinor);
        for (std::size_t i = 0; i < 4; ++i) {
            along[i] += metric(nu) * p[nu] * spinor[i];
            trace[i] += metric(nu) / 3 * shifted[i];
        }
    }
    trace = times_dirac_numerator(trace, line.momentum, -line.mass);
    Wavefunction result(16);
    for (std::size_t mu = 0; mu < 4; ++mu) {
        Wavefunction spinor = state_in(amputated, mu, 4);
        for (std::size_t i = 0; i < 4; ++i) spinor[i] = spinor[i] - line.inverse_mass_squared * p[mu] * along[i];
        const Wavefunction first = times_dirac_numerator(spinor, line.momentum, line.mass);
        const Wavefunction second = times_shifted_gamma(mu, trace);
        for (std::size_t i = 0; i < 4; ++i) result[4 * mu + i] = -(first[i] + second[i]);
    }
    return result;
}

Wavefunction times_numerator(int spin, const Wavefunction& amputated, const InternalLine& line) {
    if (spin == 1) return amputated;
    if (spin == 3) return projected(amputated, line);
    if (spin == 5) return times_tensor_numerator(amputated, line);
    if (spin == 4) return times_vector_spinor_numerator(amputated, line);
    return times_dirac_numerator(amputated, line.momentum, line.mass);
}

/// Multiplies by the numerator of a polarised propagator, which is the sum of each state times its conjugate (Buarque
/// Franzosi, Mattelaer, Ruiz and Shil, arXiv:1912.01725).
Wavefunction times_states(int spin, const std::vector<Wavefunction>& states, const Wavefunction& amputated) {
    Wavefunction result(amputated.size());
    for (const Wavefunction& state : states) {
        Wavefunction dual = state;
        for (Complex& component : dual) component = conjugate(component);
        Complex share = spin % 2 == 0 ? Complex() : invariant_product(spin, dual, amputated);
        // The gamma^0 in a barred spinor swaps its two halves.
        for (std::size_t i = 0; spin % 2 == 0 && i < dual.size(); ++i)
            share += (i < 4 ? dual[i] : -dual[i]) * amputated[i ^ 2U];
        for (std::size_t i = 0; i < result.size(); ++i) result[i] += state[i] * (spin % 4 == 1 ? share : -share);
    }
    return result;
}

/// A propagator that the UFO model defines. Its indices 1 and 51 belong to the vertex that made the current, and 2 and
/// 52 to the next vertex. A fermion's matrix is written along the flow of fermion number, so it is charge conjugated
/// for an outgoing particle.
class CustomPropagator {
  public:
    CustomPropagator(const PropagatorRule& rule, const InternalLine& line) : rule_(rule) {
        const std::vector<StructureLeg> legs{{rule.is_particle ? line.momentum : -line.momentum, line.mass.re,
                                              select(line.mass.re < 0, -line.width, line.width)}};
        at_place("in a propagator of the model", [&] {
            numerator_ = trace_structure(parse_expression(rule.custom->numerator), *rule.model, legs);
            const Expression inverse{
                Expression::Kind::power, "", {parse_expression(rule.custom->denominator), {.number = -1}}};
            factor_ = trace_structure(inverse, *rule.model, legs).values[0];
        });
        // The inverse of the usual denominator is zero only where a '$' removes the line.
        const Real usual = abs(line.inverse_denominator.re) + abs(line.inverse_denominator.im);
        factor_ = select(usual > 0, rule.spin == 3 ? -1 : 1, 0) * factor_;
    }

    Wavefunction operator()(const Wavefunction& amputated) const {
        const auto indices = [&](int index) { return LorentzTensor::indices_of(rule_.spin, index, index, 50 + index); };
        const bool takes_column = rule_.spin == 2 && !rule_.is_particle;
        const LorentzTensor current{indices(takes_column ? 2 : 1), rule_.is_particle ? times_c(amputated) : amputated};
        const Wavefunction result = at_place("in a propagator of the model", [&] {
            return contract({numerator_, current}, rule_.is_particle ? -factor_ : factor_)
                .in_order(indices(takes_column ? 1 : 2));
        });
        return rule_.is_particle ? times_c(result) : result;
    }

  private:
    const PropagatorRule& rule_;
    LorentzTensor numerator_;
    Complex factor_;
};

}  // namespace

Tile PropagatorRule::apply(const InternalLine& line, const Tile& amputated) const {
    const std::size_t components = component_count(spin);
    HEMERA_EXPECT(amputated.size() % components == 0);
    std::optional<CustomPropagator> of_model;
    if (custom != nullptr) of_model.emplace(*this, line);
    std::vector<Wavefunction> states;
    if (!helicities.empty()) {
        // As in MadGraph, these are the states of an outgoing particle whose mass is the line's invariant mass.
        const Real invariant_mass = sqrt(line.momentum.mass_squared()) * select(line.mass.re < 0, -1, 1);
        states = ExternalStates{.spin = spin, .helicities = helicities, .is_incoming = false}.wavefunctions(
            line.momentum, invariant_mass);
    }
    const auto propagated = [&](const Wavefunction& current) {
        if (of_model) return (*of_model)(current);
        Wavefunction result =
            states.empty() ? times_numerator(spin, current, line) : times_states(spin, states, current);
        for (Complex& component : result) component = line.inverse_denominator * component;
        return result;
    };
    Tile result;
    for (std::size_t place = 0; place < amputated.size() / components; ++place)
        append_state(result, propagated(state_in(amputated, place, components)));
    return result;
}

}  // namespace hemera
