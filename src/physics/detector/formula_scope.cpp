#include "physics/detector/formula_scope.hpp"

#include <algorithm>
#include <array>

#include "core/support/error.hpp"
#include "core/support/text.hpp"

namespace hemera {

namespace {

constexpr std::size_t max_defined_names = 16;

/// The entry's name in lower case, which must not be one that objects have already.
std::string new_name(const Entry& entry) {
    constexpr std::array<std::string_view, 17> taken{"e",   "pt",    "eta",      "y",       "phi",    "px",
                                                     "py",  "pz",    "m",        "mass",    "energy", "charge",
                                                     "tag", "score", "measured", "flavour", "require"};
    const std::string name = lower_case(entry.identifier());
    if (std::ranges::count(taken, name) > 0)
        throw InputError("{}: '{}' already has a meaning for an object. Choose another name.", entry.place(),
                         entry.name());
    return name;
}

[[noreturn]] void refuse_twin(const Entry& entry) {
    throw InputError("{}: '{}' is defined twice, since letter case does not count. Rename one.", entry.place(),
                     entry.name());
}

}  // namespace

DetectorParameters read_detector_parameters(const Entry& table) {
    if (table.members().size() > max_defined_names) table.fail(fmt::format("at most {} numbers", max_defined_names));
    DetectorParameters parameters;
    for (const Entry& entry : table.members()) {
        if (!parameters.emplace(new_name(entry), entry.number()).second) refuse_twin(entry);
    }
    return parameters;
}

void FormulaScope::read_fields(const Entry& table) {
    if (table.members().size() > max_defined_names) table.fail(fmt::format("at most {} formulas", max_defined_names));
    for (const Entry& entry : table.members()) {
        const std::string name = new_name(entry);
        if (parameters.contains(name) ||
            std::ranges::count(fields, name, [](const ObjectField& field) { return lower_case(field.name); }) > 0)
            refuse_twin(entry);
        const jit::ParsedFormula formula(entry.formula());
        // The formula is tried before the field is added, so it cannot refer to itself or to a later one.
        of_truth(formula, TruthValues::trial(FormulaScope{parameters}));
        fields.push_back({entry.name(), formula});
    }
}

std::optional<Real> FormulaScope::parameter_of(const jit::Formula& part) const {
    if (parameters.empty() || part.kind != jit::Formula::Kind::name) return std::nullopt;
    const auto found = parameters.find(lower_case(part.name));
    return found == parameters.end() ? std::nullopt : std::optional(parameter(found->second));
}

double FormulaScope::constant_of(const Entry& entry) const {
    const auto vocabulary = [&](const jit::Formula& part) {
        if (const std::optional<Real> value = parameter_of(part)) return *value;
        throw InputError("unknown name '{}'. Here a formula may use only the card's [parameters].", excerpt(part.name));
    };
    return jit::ParsedFormula(entry.formula()).number(vocabulary).constant();
}

Real of_truth(const jit::ParsedFormula& formula, const TruthValues& truth, std::optional<Real> measured) {
    return formula.number([&](const jit::Formula& part) {
        const std::string name = part.kind == jit::Formula::Kind::name ? lower_case(part.name) : "";
        if (name == "e") return truth.energy;
        if (name == "pt") return truth.pt;
        if (name == "eta") return truth.eta;
        if (name == "measured" && measured) return *measured;
        if (const std::optional<Real> value = truth.scope->parameter_of(part)) return *value;
        for (std::size_t i = 0; const FormulaScope::ObjectField& field : truth.scope->fields) {
            if (lower_case(field.name) == name)
                return truth.fields != nullptr ? (*truth.fields)[i] : of_truth(field.simulated, truth);
            ++i;
        }
        throw InputError(
            "unknown name '{}'. Here a formula may use the true particle's E, pt and eta{}, and the card's "
            "[parameters]. A transfer function may also use the object's `fields`.",
            excerpt(part.name), measured ? ", 'measured'" : "");
    });
}

Reals simulated_fields(const TruthValues& truth) {
    Reals values;
    for (const FormulaScope::ObjectField& field : truth.scope->fields)
        values.push_back(of_truth(field.simulated, truth));
    return values;
}

Real as_probability(Real value, const jit::ParsedFormula& formula, Real pt, Real eta) {
    if (pt.is_constant() && value.is_constant() && !(value.constant() >= 0 && value.constant() <= 1)) {
        throw InputError(
            "{}: the probability is {} at pt = {:.4g} and eta = {:.3g}. Keep it from 0 to 1, with min() or max().",
            formula.source().place, value.constant(), pt.constant(), eta.constant());
    }
    return clamp(value, 0, 1);
}

}  // namespace hemera
