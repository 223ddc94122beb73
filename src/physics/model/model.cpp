#include "physics/model/model.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "core/support/error.hpp"
#include "core/support/item_random.hpp"
#include "core/support/text.hpp"
#include "physics/model/complex_masses.hpp"
#include "physics/model/inputs.hpp"

namespace hemera {

namespace {

/// The value of a coupling, and its power of g_s. If the formula cannot be evaluated, the value is set to 1, so that
/// the vertex stays in the model and a diagram that uses it can report the fault.
struct EvaluatedCoupling {
    EvaluatedCoupling(const std::string& formula, const Parameters& parameters, const Parameters& with_double_g) {
        try {
            value = parameters.evaluate(formula);
            const double growth = std::abs(with_double_g.evaluate(formula) / value);
            if (std::isnormal(growth)) strong_power = std::log2(growth);
        } catch (const InputError& error) {
            value = 1;
            fault = error.what();
        }
    }

    std::complex<double> value;
    double strong_power = 0;
    std::string fault;
    std::optional<std::size_t> running;
};

void widen(Particle& particle, double least_fraction_of_mass) {
    const double least = least_fraction_of_mass * std::abs(particle.mass);
    if (particle.width == 0 || particle.width >= least) return;
    particle.widening = least / particle.width;
    particle.width = least;
}

}  // namespace

Model::Model(const ModelChoice& choice, Reporter& reporter, const WidthCalculator& calculator)
    : definition_(choice.definition()) {
    const std::optional<ParamCard>& card = choice.param_card;
    const GivenInputs given = given_inputs(definition_, card, choice);
    assign_inputs(definition_, given);
    at_place(card ? card->source : "", [&] {
        build();
        if (card && choice.parameters.empty()) note_ignored_entries(definition_, *parameters_, *card, reporter);
    });
    std::vector<std::size_t> automatic;
    for (const auto& [index, value] : given) {
        if (!value.is_auto()) continue;
        if (!calculator)
            throw InputError("{}: an automatic width cannot be computed here. Give a number.", value.place);
        automatic.push_back(index);
    }
    compute_widths(std::move(automatic), calculator, reporter);
    // The automatic widths are those of real masses.
    has_complex_masses_ = choice.complex_mass_scheme;
    if (has_complex_masses_) build();
    for (auto& [pdg, particle] : particles_) widen(particle, choice.small_width_treatment);
}

void Model::build() {
    parameters_.emplace(definition_);
    add_particles();
    if (has_complex_masses_) complex_masses_ = complex_masses_of(definition_, *parameters_);
    rule_parameters_ = complex_masses_.empty() ? *parameters_ : Parameters(definition_, complex_masses_);
    add_vertices();
    index_vertices();
    run_with([&](double) { return alpha_s(); });
}

Parameters Model::rule_parameters_for(std::vector<ModelDefinition::Input> inputs, double alpha_s) const {
    for (ModelDefinition::Input& input : inputs) input.value = input.name == "aS" ? alpha_s : input.value;
    return Parameters({.inputs = std::move(inputs), .derived = definition_.derived, .functions = definition_.functions},
                      complex_masses_);
}

void Model::run_with(const AlphaSAtScale& alpha_s_at) {
    running_parameters_.clear();
    for (std::size_t i = 0; has_running_couplings() && i < AlphaSSeries::length; ++i) {
        const double node = AlphaSSeries::node(i);
        running_parameters_.push_back(rule_parameters_for(
            evolved_inputs(definition_, *parameters_, heaviest_light_quark(), alpha_s_at, node), node));
    }
}

AlphaSSeries Model::running_factor(std::size_t index) const {
    const RunningCoupling& coupling = running_couplings_.at(index);
    std::vector<std::complex<double>> ratios(AlphaSSeries::length);
    for (std::size_t i = 0; i < ratios.size(); ++i) {
        const double by_power = std::pow(AlphaSSeries::node(i) / alpha_s(), coupling.strong_power / 2.0);
        ratios[i] = running_parameters_[i].evaluate(coupling.formula) / (coupling.in_vertex * by_power);
    }
    return AlphaSSeries::through(ratios);
}

/// The lightest particles come first, because their widths enter the decays of the heavier ones.
void Model::compute_widths(std::vector<std::size_t> inputs, const WidthCalculator& calculator, Reporter& reporter) {
    if (inputs.empty()) return;
    const auto owner = [&](std::size_t index) -> const Particle& {
        const ModelDefinition::Input& input = definition_.inputs[index];
        if (input.code.size() == 1 && particles_.contains(input.code[0])) return particle(input.code[0]);
        throw InputError("the width {} belongs to no particle, so it cannot be automatic. Give a number.", input.name);
    };
    std::ranges::stable_sort(inputs, {}, [&](std::size_t index) { return std::abs(owner(index).mass); });
    for (const std::size_t index : inputs) {
        const Particle& own = owner(index);
        automatic_decays_[own.pdg] = own.mass == 0 ? DecayTable() : calculator(*this, own);
        const double width = definition_.inputs[index].value = automatic_decays_[own.pdg].width;
        particles_[own.pdg].width = particles_[own.anti].width = width;
        reporter.note(
            fmt::format("Automatic width of {}: {} = {:.6g} GeV", own.name, definition_.inputs[index].name, width));
    }
    build();
}

double Model::value_or(const std::string& name, double otherwise) const {
    return parameters().contains(name) ? parameters().at(name).real() : otherwise;
}

std::vector<ModelDefinition::Input> Model::inputs() const {
    std::vector<ModelDefinition::Input> free;
    std::ranges::copy_if(definition_.inputs, std::back_inserter(free), &ModelDefinition::Input::is_free);
    return free;
}

void Model::add_particles() {
    for (const ModelDefinition::Particle& defined : definition_.particles) {
        const std::complex<double> mass = parameters_->evaluate(defined.mass);
        if (mass.imag() != 0) {
            throw InputError("with these parameters, the mass {} is not real. Check the inputs that it follows from.",
                             defined.mass);
        }
        const bool own_anti = defined.name == defined.anti_name;
        Particle particle{defined.pdg,
                          own_anti ? defined.pdg : -defined.pdg,
                          defined.name,
                          defined.spin,
                          defined.colour,
                          mass.real(),
                          mass.real() == 0 ? 0 : std::abs(parameters_->evaluate(defined.width).real()),
                          {},
                          defined.propagator ? &*defined.propagator : nullptr};
        for (const std::string& charge : definition_.charges) {
            particle.charges.push_back(defined.charges.contains(charge) ? defined.charges.at(charge) : 0);
        }
        particles_[particle.pdg] = particle;
        if (own_anti) continue;
        std::swap(particle.pdg, particle.anti);
        particle.name = defined.anti_name;
        if (particle.colour % 3 == 0) particle.colour = -particle.colour;
        // Subtracting from zero avoids a negative zero.
        for (double& charge : particle.charges) charge = 0.0 - charge;
        particles_[particle.pdg] = particle;
    }
}

void Model::add_vertices() {
    orders_.clear();
    vertices_.clear();
    running_couplings_.clear();
    for (const auto& [name, order] : definition_.orders) orders_.push_back({order, name});
    // Four times alpha_s is twice g_s, so a coupling that goes as g_s^n grows by 2^n. This reveals n.
    const Parameters stronger = rule_parameters_for(definition_.inputs, 4 * alpha_s());
    // A coupling runs if it changes when the inputs are evolved. Its vertex gets the evolved value, since mixing can
    // generate a coupling that is 0 in the parameter card.
    std::vector<Parameters> evolved;
    if (!definition_.running.empty()) {
        const std::vector<ModelDefinition::Input> inputs = evolved_inputs(
            definition_, *parameters_, heaviest_light_quark(), [&](double) { return alpha_s(); }, alpha_s() / 2);
        evolved = {rule_parameters_for(inputs, alpha_s()), rule_parameters_for(inputs, 4 * alpha_s())};
    }
    std::map<std::string, EvaluatedCoupling> couplings;
    const auto coupling_of = [&](const std::string& formula) -> const EvaluatedCoupling& {
        const auto [entry, is_new] = couplings.try_emplace(formula, formula, *rule_parameters_, stronger);
        if (!is_new || evolved.empty()) return entry->second;
        EvaluatedCoupling later(formula, evolved[0], evolved[1]);
        if (later.value == entry->second.value) return entry->second;
        later.strong_power = std::round(later.strong_power);
        later.running = running_couplings_.size();
        running_couplings_.push_back({formula, later.value, static_cast<int>(later.strong_power)});
        return entry->second = std::move(later);
    };

    for (const ModelDefinition::Vertex& defined : definition_.vertices) {
        // Terms with different coupling orders or powers of g_s become separate vertices.
        std::map<std::pair<std::vector<int>, int>, Vertex> parts;
        for (const ModelDefinition::Term& term : defined.terms) {
            const EvaluatedCoupling& coupling = coupling_of(term.coupling);
            if (coupling.value == 0.0) continue;
            Vertex vertex{defined.particles, {}, {}};
            for (const Order& order : orders_) {
                vertex.orders.push_back(term.orders.contains(order.name) ? term.orders.at(order.name) : 0);
                vertex.weighted_order += order.weight * vertex.orders.back();
            }
            vertex.strong_power = static_cast<int>(std::lround(coupling.strong_power));
            Vertex& part = parts.try_emplace({vertex.orders, vertex.strong_power}, vertex).first->second;
            part.terms.push_back({term.colour, term.lorentz, coupling.value, coupling.running});
            part.runs_exactly &= std::abs(coupling.strong_power - part.strong_power) < 1e-6;
            if (!coupling.fault.empty()) part.fault = coupling.fault;
            part.fingerprint =
                stable_hash(fmt::format("{} {} {} {} {} {}", part.fingerprint, term.colour, term.lorentz,
                                        coupling.value.real(), coupling.value.imag(), part.strong_power));
            if (coupling.running) part.fingerprint += stable_hash(term.coupling);
        }
        for (auto& [key, vertex] : parts) vertices_.push_back(std::move(vertex));
    }
}

/// Files each vertex under the keys of its legs, and finds the conserved charges and the bounds on coupling orders.
void Model::index_vertices() {
    charges_.clear();
    vertices_by_key_.clear();
    for (const std::string& charge : definition_.charges) charges_.push_back({charge, true});
    least_weighted_order_per_leg_ = vertices_.empty() ? 0 : INFINITY;
    for (const Vertex& vertex : vertices_) {
        const auto legs_past_two = static_cast<double>(vertex.particles.size() - 2);
        most_legs_of_vertex_ = std::max(most_legs_of_vertex_, vertex.particles.size());
        least_weighted_order_per_leg_ = std::min(least_weighted_order_per_leg_, vertex.weighted_order / legs_past_two);
        for (auto power = vertex.orders.begin(); Order& order : orders_)
            order.least_per_leg = std::min(order.least_per_leg, *power++ / legs_past_two);
        std::uint64_t key = 0;
        for (const int pdg : vertex.particles) key += leg_key(pdg);
        for (std::size_t slot = 0; slot < vertex.particles.size(); ++slot) {
            const int pdg = vertex.particles[slot];
            const bool first_of_its_kind = &*std::ranges::find(vertex.particles, pdg) == &vertex.particles[slot];
            if (first_of_its_kind) vertices_by_key_[key - leg_key(pdg)].push_back({&vertex, slot});
        }
        for (std::size_t i = 0; i < charges_.size(); ++i) {
            double total = 0;
            for (const int pdg : vertex.particles) total += particle(pdg).charges[i];
            if (std::abs(total) > 1e-9) charges_[i].conserved = false;
        }
    }
}

std::uint64_t Model::leg_key(int pdg) {
    return split_mix(static_cast<std::uint64_t>(pdg - 1) * 0x9e3779b97f4a7c15);
}

std::span<const OpenVertex> Model::vertices_joining(std::uint64_t key) const {
    const auto found = vertices_by_key_.find(key);
    return found == vertices_by_key_.end() ? std::span<const OpenVertex>() : found->second;
}

}  // namespace hemera
