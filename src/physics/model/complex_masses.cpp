#include "physics/model/complex_masses.hpp"

#include <algorithm>
#include <cmath>

#include "core/support/error.hpp"

namespace hemera {

namespace {

const ModelDefinition::Particle* defined_particle(const ModelDefinition& model, int pdg) {
    const auto found = std::ranges::find_if(model.particles, [&](const auto& own) { return std::abs(own.pdg) == pdg; });
    return found == model.particles.end() ? nullptr : &*found;
}

/// Makes the input at this index a derived parameter. The inputs that were tied to it become free.
void derive_input(ModelDefinition& model, std::size_t index, const std::string& formula) {
    const auto place = model.inputs.begin() + static_cast<std::ptrdiff_t>(index);
    model.derived.push_back({place->name, formula, true});
    model.former_inputs.push_back(*place);
    model.inputs.erase(place);
    for (ModelDefinition::Input& input : model.inputs) {
        if (input.leader == index) input.leader.reset();
        if (input.leader > index) --*input.leader;
    }
}

/// The weak mixing angle must follow from the complex masses of the W and the Z, so both have to be inputs.
void make_w_mass_an_input(ModelDefinition& model) {
    constexpr int w_code = 24;
    const ModelDefinition::Particle* w = defined_particle(model, w_code);
    if (w == nullptr) return;
    const auto derived = std::ranges::find(model.derived, w->mass, &ModelDefinition::Derived::name);
    if (derived == model.derived.end()) return;

    const Parameters values(model);
    const std::string fermi_formula = fmt::format("pi*aEW*MZ**2/(sqrt(2)*{0}**2*(MZ**2 - {0}**2))", w->mass);
    const auto fermi = std::ranges::find(model.inputs, "Gf", &ModelDefinition::Input::name);
    if (fermi == model.inputs.end() || !values.values().contains("aEW") || !values.values().contains("MZ") ||
        std::abs(values.evaluate(fermi_formula) - fermi->value) > 1e-9 * fermi->value) {
        throw InputError(
            "the complex-mass scheme needs the W mass as an input, but in the model '{}' it does not follow from aEW, "
            "Gf and MZ as in the Standard Model. Use a version of the model with {} as an input.",
            model.name, w->mass);
    }
    model.derived.erase(derived);
    derive_input(model, static_cast<std::size_t>(fermi - model.inputs.begin()), fermi_formula);
    model.inputs.push_back({w->mass, "mass", {w_code}, values.evaluate(w->mass).real()});
}

}  // namespace

std::complex<double> complex_mass(double mass, double width) {
    return width == 0 ? mass : mass * std::sqrt(std::complex<double>(1, -width / std::abs(mass)));
}

void take_inputs_for_complex_masses(ModelDefinition& model) {
    make_w_mass_an_input(model);
    for (std::size_t index = model.inputs.size(); index-- > 0;) {
        const ModelDefinition::Input& input = model.inputs[index];
        if (input.block != "yukawa" || input.code.size() != 1) continue;
        if (const auto* owner = defined_particle(model, input.code[0])) derive_input(model, index, owner->mass);
    }
}

Parameters::Values complex_masses_of(const ModelDefinition& model, const Parameters& real) {
    Parameters::Values masses;
    for (const ModelDefinition::Particle& particle : model.particles) {
        if (!real.values().contains(particle.mass)) continue;
        const double mass = real.evaluate(particle.mass).real();
        const std::complex<double> value =
            complex_mass(mass, mass == 0 ? 0 : std::abs(real.evaluate(particle.width).real()));
        if (masses.try_emplace(particle.mass, value).first->second == value) continue;
        throw InputError(
            "{} shares the mass {} with a particle of another width, so that has no single complex value. Give them "
            "the same width, or do without the complex-mass scheme.",
            particle.name, particle.mass);
    }
    if (std::ranges::all_of(masses, [](const auto& entry) { return entry.second.imag() == 0; })) masses.clear();
    return masses;
}

}  // namespace hemera
