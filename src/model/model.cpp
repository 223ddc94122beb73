#include "model/model.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/ranges.h>

#include "model/parameters.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace hemera {

void ModelChoice::set(const std::string& parameter, Value value) {
    std::erase_if(parameters, [&](const auto& given) { return lower_case(given.first) == lower_case(parameter); });
    parameters[parameter] = std::move(value);
}

Model::Model(const ModelChoice& choice, Reporter& reporter) : definition_(built_in_model(choice.name)) {
    std::optional<ParamCard> card;
    if (choice.param_card) {
        card = ParamCard::read(*choice.param_card);
        apply_card(definition_, *card);
    }
    const ModelDefinition as_in_card = definition_;
    for (const auto& given : choice.parameters) {
        at_place(given.second.place, [&] { set_input(definition_, given.first, given.second.number); });
    }
    at_place(card ? card->source : "", [&] {
        values_ = evaluate_parameters(definition_);
        if (card) note_ignored_entries(as_in_card, evaluate_parameters(as_in_card), *card, reporter);
        add_particles();
        add_vertices();
    });
    index_vertices();
}

void Model::add_particles() {
    for (const ModelDefinition::Particle& defined : definition_.particles) {
        const std::complex<double> mass = evaluate(defined.mass, values_);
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
                          mass.real() == 0 ? 0 : evaluate(defined.width, values_).real(),
                          {}};
        for (const std::string& charge : definition_.charges) {
            particle.charges.push_back(defined.charges.contains(charge) ? defined.charges.at(charge) : 0);
        }
        particles_[particle.pdg] = particle;
        if (own_anti) continue;
        std::swap(particle.pdg, particle.anti);
        particle.name = defined.anti_name;
        if (particle.colour == 3) particle.colour = -3;
        for (double& charge : particle.charges) charge = 0.0 - charge;
        particles_[particle.pdg] = particle;
    }
}

void Model::add_vertices() {
    for (const auto& [order, weight] : definition_.order_hierarchy) orders_.push_back(order);
    // A coupling's power of g_s shows when g_s is doubled.
    ModelDefinition stronger = definition_;
    set_input(stronger, definition_.strong_coupling, 4 * alpha_s());
    const ParameterValues stronger_values = evaluate_parameters(stronger);

    for (const ModelDefinition::Vertex& defined : definition_.vertices) {
        std::map<std::pair<std::vector<int>, int>, Vertex> parts;
        for (const ModelDefinition::Term& term : defined.terms) {
            const std::complex<double> coupling = evaluate(term.coupling, values_);
            if (coupling == 0.0) continue;
            Vertex vertex{defined.particles, {}, {}};
            for (const auto& [order, weight] : definition_.order_hierarchy) {
                vertex.orders.push_back(term.orders.contains(order) ? term.orders.at(order) : 0);
                vertex.weighted_order += weight * vertex.orders.back();
            }
            const double growth = std::abs(evaluate(term.coupling, stronger_values) / coupling);
            vertex.strong_power = static_cast<int>(std::lround(std::log2(growth)));
            Vertex& part = parts.try_emplace({vertex.orders, vertex.strong_power}, vertex).first->second;
            part.terms.push_back({term.colour, term.lorentz, coupling});
            part.fingerprint =
                stable_hash(fmt::format("{} {} {} {} {} {}", part.fingerprint, term.colour, term.lorentz,
                                        coupling.real() + 0.0, coupling.imag() + 0.0, part.strong_power));
        }
        for (auto& [key, vertex] : parts) vertices_.push_back(std::move(vertex));
    }
}

void Model::index_vertices() {
    for (const std::string& charge : definition_.charges) charges_.push_back({charge, true});
    for (const Vertex& vertex : vertices_) {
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
    // The output function of SplitMix64.
    std::uint64_t key = static_cast<std::uint64_t>(pdg) * 0x9e3779b97f4a7c15;
    key = (key ^ (key >> 30)) * 0xbf58476d1ce4e5b9;
    key = (key ^ (key >> 27)) * 0x94d049bb133111eb;
    return key ^ (key >> 31);
}

std::span<const OpenVertex> Model::vertices_joining(std::uint64_t key) const {
    const auto found = vertices_by_key_.find(key);
    return found == vertices_by_key_.end() ? std::span<const OpenVertex>() : found->second;
}

std::string Model::slha() const {
    std::map<std::string, std::map<std::vector<int>, std::string>> blocks;
    for (const auto& [pdg, known] : particles_) {
        if (pdg < 0) continue;
        blocks["mass"][{pdg}] = fmt::format("{} # {} (not an input)", known.mass, known.name);
        blocks["decay"][{pdg}] = fmt::format("{} # {} (not an input)", known.width, known.name);
    }
    for (const ModelDefinition::Input& input : definition_.inputs) {
        blocks[input.block][input.code] = fmt::format("{} # {}", input.value, input.name);
    }
    std::string text;
    std::string widths;
    for (const auto& [block, entries] : blocks) {
        const bool is_decay = block == "decay";
        if (!is_decay) text += fmt::format("Block {}\n", block);
        for (const auto& [code, value] : entries) {
            (is_decay ? widths : text) +=
                fmt::format("{} {:3} {}\n", is_decay ? "DECAY" : "", fmt::join(code, " "), value);
        }
    }
    return text + widths;
}

}  // namespace hemera
