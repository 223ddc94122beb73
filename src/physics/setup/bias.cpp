#include "physics/setup/bias.hpp"

#include <algorithm>

#include "core/support/error.hpp"
#include "core/support/text.hpp"

namespace hemera {

namespace {

/// Whether a name in the formula is neither a variable, a parameter nor an object of this final state.
bool lacks_a_name(const jit::Formula& formula, const Model& model, const ObjectsByKind& objects) {
    if (formula.kind == jit::Formula::Kind::name)
        return is_identifier(formula.name) && !is_event_variable(formula.name) &&
               !parameter_named(model, formula.name) && !find_object(objects, lower_case(formula.name)) &&
               formula.name != "pi";
    return std::ranges::any_of(formula.arguments,
                               [&](const jit::Formula& argument) { return lacks_a_name(argument, model, objects); });
}

bool applies_to(const UserFormula& bias, const Model& model, const FinalState& state) {
    const jit::Formula formula = at_place(bias.place, [&] { return jit::parse_formula(bias.text); });
    return !lacks_a_name(formula, model, objects_by_kind(state));
}

}  // namespace

Real bias_of(const Setup& setup, const FinalState& state, const Momenta& momenta) {
    const std::optional<UserFormula>& bias = setup.card.bias;
    return bias && applies_to(*bias, setup.model, state) ? Observables(setup.model, state, momenta).number(*bias) : 1;
}

void check_bias(const Setup& setup) {
    if (!setup.card.bias) return;
    const UserFormula& bias = *setup.card.bias;
    if (setup.card.event_norm != EventNorm::average)
        throw InputError(
            "{}: a reader ignores the size of the weights with this event_norm, and so would keep the bias. Set it to "
            "average.",
            setup.card.place_of("event_norm"));
    const auto is_biased = [&](const AmplitudeClass& members) {
        return applies_to(bias, setup.model, setup.cuts_for(members[0]).state());
    };
    const auto biased = std::ranges::find_if(setup.classes, is_biased);
    // Tracing the formula names what is wrong with it.
    const Cuts cuts = setup.cuts_for((biased == setup.classes.end() ? setup.classes.front() : *biased)[0]);
    Observables(setup.model, cuts.state(), Momenta(cuts.state().legs.size())).number(bias);
}

}  // namespace hemera
