#include <algorithm>
#include <set>

#include <fmt/ranges.h>

#include "core/support/interrupt.hpp"
#include "core/support/text.hpp"
#include "physics/model/inputs.hpp"
#include "physics/process/skeleton.hpp"
#include "physics/setup/warnings.hpp"

namespace hemera {

namespace {

using InputList = std::vector<const ModelDefinition::Input*>;

/// Sorts the model's free inputs by where their values come from.
struct InputOrigins {
    InputOrigins(const ModelChoice& choice, const ModelDefinition& model) {
        std::set<std::optional<std::size_t>> named;
        for (const auto& [name, value] : choice.parameters) named.insert(find_input(model, name));
        for (std::size_t index = 0; index < model.inputs.size(); ++index) {
            const ModelDefinition::Input& input = model.inputs[index];
            // A parameter card that MadGraph wrote for the restriction repeats the placeholders.
            const bool is_given = named.contains(index) || (choice.param_card && input.value != input.placeholder);
            if (!is_given && input.placeholder) placeholders.push_back(&input);
            if (is_given && input.is_free() && !input.is_scale && input.value != 0 &&
                !is_among(input.block, "mass decay sminputs yukawa"))
                given_couplings.push_back(&input);
        }
    }

    /// The inputs that still have the arbitrary value that the restriction gave them.
    InputList placeholders;
    /// The couplings to which the user has given a value other than 0.
    InputList given_couplings;
};

/// Whether the vertex has a coupling order other than those of the Standard Model, such as NP.
bool is_new_physics(const Vertex& vertex, const Model& model) {
    for (auto power = vertex.orders.begin(); const Model::Order& order : model.orders()) {
        if (*power++ != 0 && !is_among(order.name, "qcd qed")) return true;
    }
    return false;
}

bool is_part_of(const ModelDefinition::Term& term, const Vertex& vertex, const Model& model) {
    for (auto power = vertex.orders.begin(); const Model::Order& order : model.orders()) {
        if (*power++ != (term.orders.contains(order.name) ? term.orders.at(order.name) : 0)) return false;
    }
    return std::ranges::any_of(vertex.terms, [&](const Vertex::Term& own) {
        return own.colour == term.colour && own.lorentz == term.lorentz;
    });
}

/// Collects the vertices and lines that the diagrams of some subprocesses are made of.
struct DiagramParts {
    void add(const Skeleton& skeleton) {
        throw_if_interrupted();
        for (const Current& current : skeleton.currents) {
            lines.insert(std::abs(current.pdg));
            for (const Fusion& fusion : current.fusions) vertices.insert(fusion.vertex);
        }
    }

    std::set<const Vertex*> vertices;
    /// The PDG codes of the lines, without their signs.
    std::set<int> lines;
};

/// The model's formulas for the couplings, Lorentz structures, masses and widths of these parts.
std::vector<std::string_view> formulas_of(const DiagramParts& parts, const Model& model) {
    std::vector<std::string_view> formulas;
    for (const ModelDefinition::Particle& particle : model.definition().particles) {
        if (parts.lines.contains(std::abs(particle.pdg)))
            formulas.insert(formulas.end(), {particle.mass, particle.width});
    }
    std::map<std::vector<int>, std::vector<const Vertex*>> by_particles;
    for (const Vertex* vertex : parts.vertices) by_particles[vertex->particles].push_back(vertex);
    for (const ModelDefinition::Vertex& defined : model.definition().vertices) {
        for (const Vertex* used : by_particles[defined.particles]) {
            for (const ModelDefinition::Term& term : defined.terms) {
                if (is_part_of(term, *used, model)) formulas.insert(formulas.end(), {term.coupling, term.lorentz});
            }
        }
    }
    return formulas;
}

/// Every name in the formulas, and in the definitions of those names.
std::set<std::string_view> names_behind(std::vector<std::string_view> formulas, const ModelDefinition& model) {
    std::map<std::string_view, std::string_view> definitions(model.form_factors.begin(), model.form_factors.end());
    for (const ModelDefinition::Derived& derived : model.derived) definitions[derived.name] = derived.formula;
    std::set<std::string_view> names;
    while (!formulas.empty()) {
        const std::string_view formula = formulas.back();
        formulas.pop_back();
        for (const std::string_view name : split(formula, " \t\r\n+-*/(),.<>=!")) {
            if (names.insert(name).second && definitions.contains(name)) formulas.push_back(definitions[name]);
        }
    }
    return names;
}

/// Lists the inputs that are among the names, as in "cG = 0.2, cW = 0.3".
std::string values_among(const InputList& inputs, const std::set<std::string_view>& names) {
    std::vector<std::string> listed;
    for (const ModelDefinition::Input* input : inputs) {
        if (names.contains(input->name)) listed.push_back(fmt::format("{} = {}", excerpt(input->name), input->value));
    }
    return fmt::to_string(fmt::join(listed, ", "));
}

/// Takes the automatic limit off the rules of a production or decay and of its later decays. Returns whether any had
/// one.
bool lift_automatic_limit(std::shared_ptr<const DiagramRules>& rules, std::vector<Branch>& products) {
    bool had_limit = rules && !rules->has_written_order && rules->weighted_order;
    if (had_limit) {
        DiagramRules lifted = *rules;
        lifted.weighted_order.reset();
        rules = std::make_shared<const DiagramRules>(std::move(lifted));
    }
    for (Branch& product : products) had_limit |= lift_automatic_limit(product.rules, product.products);
    return had_limit;
}

/// `unused` are couplings that the user has set and no diagram has. Warns if the automatic limit is the reason.
void warn_of_omitted_couplings(const InputList& unused, const Model& model, std::vector<Subprocess> subprocesses,
                               Reporter& reporter) {
    DiagramParts unlimited;
    for (Subprocess& subprocess : subprocesses) {
        if (lift_automatic_limit(subprocess.rules, subprocess.outgoing)) unlimited.add(Skeleton(model, subprocess));
    }
    unlimited.lines.clear();
    std::erase_if(unlimited.vertices, [&](const Vertex* vertex) { return !is_new_physics(*vertex, model); });
    const std::string omitted = values_among(unused, names_behind(formulas_of(unlimited, model), model.definition()));
    if (omitted.empty()) return;
    reporter.note(fmt::format(
        "Warning: without a coupling order only the lowest is kept, so the result does not depend on {}. To keep "
        "those diagrams, write an order of the model into the process, such as NP=1.",
        omitted));
}

/// An external particle has a real mass, which does not match the complex one of its propagators and couplings.
void warn_of_unstable_legs(const Model& model, const std::vector<Subprocess>& subprocesses, Reporter& reporter) {
    std::set<std::string> names;
    for (const Subprocess& subprocess : subprocesses) {
        for (const int pdg : subprocess.legs()) {
            const Particle& particle = model.particle(pdg);
            if (particle.width != 0) names.insert(model.particle(std::max(pdg, particle.anti)).name);
        }
    }
    if (names.empty()) return;
    reporter.note(fmt::format(
        "Warning: the complex-mass scheme is gauge invariant only if the external particles are stable, but these have "
        "a width: {}. Set it to 0, or write their decay products in the process.",
        fmt::join(names, ", ")));
}

}  // namespace

void warn_of_parameters(const Card& card, const Model& model, const std::vector<Subprocess>& subprocesses,
                        Reporter& reporter) {
    if (model.has_complex_masses()) warn_of_unstable_legs(model, subprocesses, reporter);
    InputOrigins origins(card.model, model.definition());
    if (std::ranges::none_of(model.vertices(), [&](const Vertex& vertex) { return is_new_physics(vertex, model); }))
        origins.given_couplings.clear();
    if (origins.placeholders.empty() && origins.given_couplings.empty()) return;
    DiagramParts parts;
    for (const Subprocess& subprocess : subprocesses) parts.add(Skeleton(model, subprocess));
    const std::set<std::string_view> used = names_behind(formulas_of(parts, model), model.definition());
    if (const std::string listed = values_among(origins.placeholders, used); !listed.empty()) {
        reporter.note(fmt::format(
            "Warning: the result depends on placeholder values, which the model's restriction holds only to keep the "
            "parameters free: {}. Set each of them, to 0 if it is unwanted, or give a parameter card with your values.",
            listed));
    }
    std::erase_if(origins.given_couplings, [&](const auto* input) { return used.contains(input->name); });
    if (!origins.given_couplings.empty())
        warn_of_omitted_couplings(origins.given_couplings, model, subprocesses, reporter);
}

}  // namespace hemera
