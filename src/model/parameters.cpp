#include "model/parameters.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/ranges.h>

#include "kernel/formula.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace hemera {

namespace {

using Input = ModelDefinition::Input;

std::string describe(const Input& input) {
    return fmt::format("{} ({} {})", input.name, input.block, fmt::join(input.code, " "));
}

void assign(const ModelDefinition& model, Input& input, double value) {
    const auto is_boson_or_dirac_mass = [&](const ModelDefinition::Particle& particle) {
        return particle.mass == input.name && (particle.spin != 2 || particle.name != particle.anti_name);
    };
    const bool never_negative = input.block == "decay" || input.block == "sminputs" ||
                                std::ranges::any_of(model.particles, is_boson_or_dirac_mass);
    if (!std::isfinite(value) || (value < 0 && never_negative)) {
        throw InputError("{} cannot be {}. Give a positive number.", describe(input), value);
    }
    input.value = value;
}

void require_zero(const ModelDefinition& model, const Input& input, double value) {
    if (value == 0) return;
    throw InputError("{} is fixed at zero in the model '{}', so {} would have no effect. Use the model '{}-full'.",
                     describe(input), model.name, value, model.name);
}

double number_in(const ParamCard::Entry& entry, const Input& input) {
    if (const std::optional<double> value = to_number(entry.value)) return *value;
    const std::string text = lower_case(entry.value);
    if (text.starts_with("auto")) {
        throw InputError("automatic widths are not supported yet. Give {} a number.", describe(input));
    }
    if (text.starts_with("scan")) throw InputError("scans are not supported yet. Give {} a number.", describe(input));
    throw InputError("{} is '{}', which is not a number. Write it as 1.73e+02, with comments after '#'.",
                     describe(input), excerpt(entry.value));
}

std::string place_of(const ParamCard& card, const ParamCard::Entry& entry) {
    return fmt::format("{}:{}", card.source, entry.line);
}

[[noreturn]] void report_missing(const ParamCard& card, const Input& input) {
    // A line with a word too many or too few has a code of the wrong length.
    for (const auto& [key, entry] : card.entries) {
        if (key.first != input.block || key.second.size() == input.code.size()) continue;
        throw InputError("{}: this entry of block {} should be {} integer(s) and one value, and {} is missing.",
                         place_of(card, entry), input.block, input.code.size(), describe(input));
    }
    throw InputError("{}: {} is missing. Add it; the model's default is {}.", card.source, describe(input),
                     input.value);
}

}  // namespace

void apply_card(ModelDefinition& model, const ParamCard& card) {
    for (Input& input : model.inputs) {
        const auto found = card.entries.find({input.block, input.code});
        if (found == card.entries.end()) report_missing(card, input);
        at_place(place_of(card, found->second), [&] { assign(model, input, number_in(found->second, input)); });
    }
    for (const Input& input : model.zeroed) {
        const auto found = card.entries.find({input.block, input.code});
        if (found == card.entries.end()) continue;
        at_place(place_of(card, found->second), [&] { require_zero(model, input, number_in(found->second, input)); });
    }
}

void set_input(ModelDefinition& model, const std::string& name, double value) {
    const auto matches = [&](const auto& known) { return lower_case(known.name) == lower_case(name); };
    if (const auto input = std::ranges::find_if(model.inputs, matches); input != model.inputs.end()) {
        assign(model, *input, value);
    } else if (const auto fixed = std::ranges::find_if(model.zeroed, matches); fixed != model.zeroed.end()) {
        require_zero(model, *fixed, value);
    } else if (const auto derived = std::ranges::find_if(model.derived, matches); derived != model.derived.end()) {
        throw InputError("{} is not an input of the model: it is {}. Set those instead.", derived->name,
                         derived->formula);
    } else {
        std::vector<std::string> names;
        names.reserve(model.inputs.size());
        for (const Input& known : model.inputs) names.push_back(known.name);
        throw InputError("the model '{}' has no parameter '{}'. {}", model.name, excerpt(name),
                         suggestion(name, names));
    }
}

std::complex<double> evaluate(const std::string& formula, const ParameterValues& values) {
    const std::complex<double> value = kernel::evaluate_complex(
        kernel::parse_formula(formula), [&](const std::string& name) { return values.at(name); });
    if (!std::isfinite(std::abs(value))) {
        throw InputError("with these parameters, {} is not finite. Check the inputs that it uses.", formula);
    }
    return value;
}

ParameterValues evaluate_parameters(const ModelDefinition& model) {
    ParameterValues values;
    for (const Input& input : model.inputs) values[input.name] = input.value;
    for (const Input& input : model.zeroed) values[input.name] = 0;
    for (const auto& [name, formula] : model.derived) values[name] = evaluate(formula, values);
    return values;
}

void note_ignored_entries(const ModelDefinition& model, const ParameterValues& values, const ParamCard& card,
                          Reporter& reporter) {
    const auto check = [&](const ModelDefinition::Particle& particle, const char* block, const std::string& formula) {
        const auto found = card.entries.find({block, {particle.pdg}});
        if (found == card.entries.end()) return;
        const double used = evaluate(formula, values).real();
        const double given = to_number(found->second.value).value_or(used);
        if (std::abs(given - used) <= 1e-5 * std::abs(used)) return;
        reporter.note(fmt::format("{}: {} {} is not an input of the model, so {} is ignored and {:.7g} is used.",
                                  place_of(card, found->second), block, particle.pdg, given, used));
    };
    for (const ModelDefinition::Particle& particle : model.particles) {
        check(particle, "mass", particle.mass);
        check(particle, "decay", particle.width);
    }
}

}  // namespace hemera
