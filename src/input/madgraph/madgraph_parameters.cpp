#include "input/madgraph/madgraph_parameters.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "core/support/error.hpp"
#include "core/support/text.hpp"
#include "physics/model/inputs.hpp"

namespace hemera {

namespace {

using ParameterValues = std::vector<std::pair<std::string, ModelChoice::Value>>;

bool is_named(const ModelDefinition::Particle& particle, const std::string& word) {
    return word == lower_case(particle.name) || word == lower_case(particle.anti_name) ||
           std::abs(static_cast<double>(to_integer(word).value_or(0))) == std::abs(particle.pdg);
}

/// Whether the name stands for the mass or the width of a particle, as "MW" and "mass 24" do. A PDG code need not be in
/// the model.
bool is_mass_or_width(const ModelDefinition& model, const std::string& name) {
    const std::string lower = lower_case(name);
    const std::vector<std::string_view> words = split(lower);
    if (words.size() == 2) return is_among(words[0], "mass decay") && to_integer(words[1]);
    return std::ranges::any_of(model.particles, [&](const ModelDefinition::Particle& particle) {
        return lower == lower_case(particle.mass) || lower == lower_case(particle.width);
    });
}

/// Whether a value for a fixed or tied input is the one that it has anyway.
bool repeats_model(const ModelDefinition& model, std::size_t index, double value, const ParameterValues& all) {
    const ModelDefinition::Input& input = model.inputs[index];
    double own = input.value;
    for (const auto& [name, other] : all) {
        if (input.leader && find_input(model, name) == input.leader) own = input.sign * other.number;
    }
    return value == own;
}

std::string no_effect(const std::string& place, const std::string& name, const std::string& value) {
    return fmt::format("Warning: {}: {} is no free input of the model. As in MadGraph, the value {} has no effect.",
                       place, excerpt(name), excerpt(value));
}

ParameterValues without_dependent(const ModelDefinition& model, const ParameterValues& values,
                                  std::set<std::string>& told, Reporter& reporter) {
    ParameterValues kept;
    for (const auto& entry : values) {
        const std::string& name = entry.first;
        const ModelChoice::Value& value = entry.second;
        const std::optional<std::size_t> index = at_place(value.place, [&] { return find_input(model, name); });
        if ((index && model.inputs[*index].is_free()) || !is_mass_or_width(model, name) || value.is_scan()) {
            kept.push_back(entry);
        } else if (!(index && repeats_model(model, *index, value.number, values)) && told.insert(name).second) {
            reporter.note(no_effect(value.place, name, value.word.empty() ? fmt::to_string(value.number) : value.word));
        }
    }
    return kept;
}

/// A card that was written for another restriction may give a width to a particle that is stable here.
void drop_fixed_widths(ParamCard& card, const ModelDefinition& model, Reporter& reporter) {
    for (const ModelDefinition::Input& input : model.inputs) {
        const auto entry = card.entries.find({input.block, input.code});
        if (input.block != "decay" || !input.is_fixed || entry == card.entries.end() ||
            to_number(entry->second.value).value_or(input.value) == input.value)
            continue;
        reporter.note(
            no_effect(fmt::format("{}:{}", card.source, entry->second.line), input.name, entry->second.value));
        card.entries.erase(entry);
    }
}

}  // namespace

void make_widths_automatic(ModelChoice& model, CommandWords words, const std::string& place, Reporter& reporter) {
    if (words.empty()) throw InputError("name the particles after compute_widths, as in 'compute_widths t w+'.");
    const ModelDefinition definition = model.definition();
    for (const std::string_view given : words) {
        const std::string word = lower_case(given);
        if (word.starts_with("--")) {
            reporter.note(fmt::format("{}: the option '{}' has no effect.", place, excerpt(given)));
            continue;
        }
        bool is_known = false;
        for (const ModelDefinition::Particle& particle : definition.particles) {
            if (word != "all" && !is_named(particle, word)) continue;
            is_known = true;
            const std::optional<std::size_t> width = find_input(definition, particle.width);
            if (word != "all" || (width && definition.inputs[*width].is_free()))
                model.set(fmt::format("decay {}", std::abs(particle.pdg)), {0, place, "auto"});
        }
        if (!is_known) throw InputError("the model has no particle '{}'. Give its name or PDG code.", excerpt(given));
    }
}

void drop_dependent_parameters(Card& card, Reporter& reporter) {
    if (card.model.parameters.empty() && card.weights.points.empty() && !card.model.param_card) return;
    const ModelDefinition model = card.model.definition();
    if (card.model.param_card) drop_fixed_widths(*card.model.param_card, model, reporter);
    std::set<std::string> told;
    card.model.parameters = without_dependent(model, card.model.parameters, told, reporter);
    for (WeightChoice::Point& point : card.weights.points)
        point.values = without_dependent(model, point.values, told, reporter);
}

}  // namespace hemera
