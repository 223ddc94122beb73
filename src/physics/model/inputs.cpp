#include "physics/model/inputs.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/ranges.h>

#include "core/support/error.hpp"
#include "core/support/text.hpp"

namespace hemera {

namespace {

using Input = ModelDefinition::Input;

/// In MadGraph's restriction cards, these values stand for a 0 and a 1 that the user may still change.
constexpr double free_zero = 0.000001e-99;
constexpr double free_one = 9.999999e-1;

/// Gives the block and code of an input, such as "mass 6".
std::string block_and_code(const Input& input) {
    return fmt::format("{} {}", input.block, fmt::join(input.code, " "));
}

std::string describe(const Input& input) {
    return fmt::format("{} ({})", input.name, block_and_code(input));
}

ModelChoice::Value value_in(const ParamCard& card, const ParamCard::Entry& entry) {
    return ModelChoice::Value::of_text(entry.value, fmt::format("{}:{}", card.source, entry.line));
}

[[noreturn]] void report_missing(const ParamCard& card, const Input& input) {
    // A line with a word too many or too few has a code of the wrong length.
    for (const auto& [key, entry] : card.entries) {
        if (key.first != input.block || key.second.size() == input.code.size()) continue;
        throw InputError("{}: this entry of block {} should be {} integer(s) and one value, and {} is missing.",
                         value_in(card, entry).place, input.block, input.code.size(), describe(input));
    }
    throw InputError("{}: {} is missing. Add it; the model's default is {}.", card.source, describe(input),
                     input.value);
}

[[noreturn]] void report_unknown(const ModelDefinition& model, const std::string& name) {
    for (const ModelDefinition::Derived& derived : model.derived) {
        if (lower_case(derived.name) != lower_case(name)) continue;
        throw InputError("{} is not an input of the model: it is {}. Set those instead.", derived.name,
                         derived.formula);
    }
    std::vector<std::string> names;
    for (const Input& known : model.inputs) {
        if (known.is_free()) names.push_back(known.name);
    }
    throw InputError("the model '{}' has no parameter '{}'. {}", model.name, excerpt(name), suggestion(name, names));
}

double number_for(const ModelDefinition& model, const Input& input, const ModelChoice::Value& value) {
    if (value.is_auto() && input.block == "decay") return 0;
    if (value.is_scan()) throw InputError("only `generate` runs a scan. Give {} a number.", describe(input));
    if (!value.word.empty()) {
        throw InputError("{} is '{}', which is not a number. Write it as 1.73e+02, with comments after '#'.",
                         describe(input), excerpt(value.word));
    }
    // The mass of a new fermion, such as a neutralino, may be negative, because it can absorb a phase of the mixing.
    const auto has_positive_mass = [&](const ModelDefinition::Particle& particle) {
        return particle.mass == input.name &&
               (particle.spin % 2 == 1 || (std::abs(particle.pdg) < 20 && particle.name != particle.anti_name));
    };
    const bool never_negative =
        input.block == "decay" || input.block == "sminputs" || std::ranges::any_of(model.particles, has_positive_mass);
    if (!std::isfinite(value.number) || (value.number < 0 && never_negative))
        throw InputError("{} cannot be {}. Give a positive number.", describe(input), value.number);
    return value.number;
}

/// A card may repeat the value of a fixed or tied input, to the precision with which cards are written.
void require_no_change(const ModelDefinition& model, const Input& input, const ModelChoice::Value& value) {
    constexpr double digits_of_a_card = 1e-6;
    if (value.word.empty() && std::abs(value.number - input.value) <= digits_of_a_card * std::abs(input.value)) return;
    const std::string state = input.leader ? fmt::format("follows {}", model.inputs[*input.leader].name)
                                           : fmt::format("is fixed at {}", input.value == 0 ? "zero" : "one");
    throw InputError(
        "{} {} in the model '{}', so {} would have no effect. Use {}.", describe(input), state, model.name,
        value.word.empty() ? fmt::to_string(value.number) : excerpt(value.word),
        model.name.starts_with("sm") ? "the model 'sm-full'" : "another restriction, or restrict = \"full\"");
}

/// Whether a restriction card's value for an input is arbitrary. A coupling whose unrestricted value is 0, 1 or that of
/// another in its block stays free only if the card gives it some other value. For masses, widths and the inputs of the
/// Standard Model, the card's values are taken to be measured ones.
bool is_placeholder(double value, const Input& own, const std::vector<Input>& all_own) {
    if (is_among(own.block, "mass decay sminputs yukawa") || std::abs(value) <= free_zero ||
        std::abs(value - own.value) <= 1e-4 * std::abs(own.value))
        return false;
    const auto is_twin = [&](const Input& other) {
        return other.block == own.block && std::abs(other.value) == std::abs(own.value);
    };
    return value == free_one || own.value == 0 || own.value == 1 || std::ranges::count_if(all_own, is_twin) > 1;
}

}  // namespace

void take_defaults(ModelDefinition& model, const ParamCard& card) {
    const GivenInputs given = given_inputs(model, card, {});
    assign_inputs(model, given);
    for (const auto& [index, value] : given) {
        model.inputs[index].is_automatic = value.is_auto();
        model.inputs[index].placeholder.reset();
    }
}

void restrict_by(ModelDefinition& model, const ParamCard& card) {
    const std::vector<Input> unrestricted = model.inputs;
    take_defaults(model, card);
    std::map<std::pair<std::string, double>, std::size_t> leaders;
    for (std::size_t index = 0; index < model.inputs.size(); ++index) {
        Input& input = model.inputs[index];
        if (input.is_scale) continue;
        input.is_fixed = !input.is_automatic && (input.value == 0 || input.value == 1);
        if (!input.is_fixed && is_placeholder(input.value, unrestricted[index], unrestricted))
            input.placeholder = input.value;
        if (input.value == free_zero || input.value == free_one) {
            input.value = std::round(input.value);
        } else if (!input.is_fixed && input.block != "decay") {
            const auto [first, is_new] = leaders.try_emplace({input.block, std::abs(input.value)}, index);
            if (is_new) continue;
            input.leader = first->second;
            input.placeholder.reset();
            input.sign = input.value == model.inputs[first->second].value ? 1 : -1;
        }
    }
}

std::optional<std::size_t> find_input(const ModelDefinition& model, const std::string& name) {
    if (const auto exact = std::ranges::find(model.inputs, name, &Input::name); exact != model.inputs.end())
        return exact - model.inputs.begin();
    const std::string lower = lower_case(name);
    std::optional<std::size_t> found;
    for (std::size_t index = 0; index < model.inputs.size(); ++index) {
        const Input& input = model.inputs[index];
        if (block_and_code(input) == lower) return index;
        if (lower_case(input.name) != lower) continue;
        if (found)
            throw InputError("'{}' could be {} or {}. Write it in its own letter case.", name,
                             model.inputs[*found].name, input.name);
        found = index;
    }
    return found;
}

GivenInputs given_inputs(const ModelDefinition& model, const std::optional<ParamCard>& card,
                         const ModelChoice& choice) {
    GivenInputs given;
    for (std::size_t index = 0; index < model.inputs.size(); ++index) {
        const Input& input = model.inputs[index];
        if (input.is_automatic) given[index] = {0, "", "auto"};
        if (!card) continue;
        if (input.is_scale) {
            if (card->scales.contains(input.block)) given[index] = value_in(*card, card->scales.at(input.block));
        } else if (const auto found = card->entries.find({input.block, input.code}); found != card->entries.end()) {
            given[index] = value_in(*card, found->second);
        } else if (input.is_free() && input.block != "loop") {
            // The block "loop" holds the renormalisation scale MU_R, which MadGraph's leading-order cards leave out.
            report_missing(*card, input);
        }
    }
    for (const auto& [name, value] : choice.parameters) {
        at_place(value.place, [&] {
            const std::optional<std::size_t> index = find_input(model, name);
            if (!index) report_unknown(model, name);
            // The card's values for the inputs that are tied to this one are now out of date.
            std::erase_if(given, [&](const auto& entry) { return model.inputs[entry.first].leader == index; });
            given[*index] = value;
        });
    }
    return given;
}

void assign_inputs(ModelDefinition& model, const GivenInputs& given) {
    for (const auto& entry : given) {
        Input& input = model.inputs[entry.first];
        if (input.is_free())
            input.value = at_place(entry.second.place, [&] { return number_for(model, input, entry.second); });
    }
    for (Input& input : model.inputs) {
        if (input.leader) input.value = input.sign * model.inputs[*input.leader].value;
    }
    for (const auto& entry : given) {
        const Input& input = model.inputs[entry.first];
        if (!input.is_free()) at_place(entry.second.place, [&] { require_no_change(model, input, entry.second); });
    }
}

void note_ignored_entries(const ModelDefinition& model, const Parameters& values, const ParamCard& card,
                          Reporter& reporter) {
    const auto check = [&](const ModelDefinition::Particle& particle, const char* block, const std::string& formula) {
        const auto found = card.entries.find({block, {particle.pdg}});
        if (found == card.entries.end() || find_input(model, fmt::format("{} {}", block, particle.pdg))) return;
        const double used = values.evaluate(formula).real();
        const double given = to_number(found->second.value).value_or(used);
        if (std::abs(given - used) <= 1e-5 * std::abs(used)) return;
        reporter.note(fmt::format("{}: {} {} is not an input of the model, so {} is ignored and {:.7g} is used.",
                                  value_in(card, found->second).place, block, particle.pdg, given, used));
    };
    for (const ModelDefinition::Particle& particle : model.particles) {
        check(particle, "mass", particle.mass);
        check(particle, "decay", particle.width);
    }
    for (const Input& input : model.former_inputs) {
        const auto found = card.entries.find({input.block, input.code});
        if (found == card.entries.end()) continue;
        const double used = values.evaluate(input.name).real();
        if (std::abs(to_number(found->second.value).value_or(used) - used) <= 1e-5 * std::abs(used)) continue;
        reporter.note(fmt::format("{}: {} follows from the masses in the complex-mass scheme, so {:.7g} is used.",
                                  value_in(card, found->second).place, describe(input), used));
    }
}

}  // namespace hemera
