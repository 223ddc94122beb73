#include "numerics/density/scoped_formula.hpp"

#include <algorithm>
#include <cmath>

#include "core/support/error.hpp"
#include "core/support/text.hpp"
#include "numerics/density/faddeeva.hpp"

namespace hemera {

namespace {

using jit::Formula;

// A user cannot write these two names. The first refers to the shared part whose index is the formula's `number`. The
// second is a call with the arguments a, b, (-1)^b and 0^b, and stands for a^b.
constexpr const char* shared_name = "#shared";
constexpr const char* power_name = "#power";

Formula call_of(std::string name, std::vector<Formula> arguments) {
    return {Formula::Kind::call, 0, std::move(name), std::move(arguments)};
}

Formula literal(double number) {
    return {Formula::Kind::number, number};
}

/// A power as exp(b ln|a|) takes a third of the time of pow(), and its derivatives reuse the logarithm.
Scaled trace_power(const Formula& power, const jit::Vocabulary& vocabulary) {
    Reals values;
    for (const Formula& argument : power.arguments) values.push_back(jit::trace_number(argument, vocabulary));
    const Real base = values[0];
    const Mask is_zero = equal(base, 0);
    const Real sign = select(base < 0, values[2], 1);
    return {select(is_zero, values[3], sign), select(is_zero, 0, values[1] * log(abs(base)))};
}

/// Adds the functions that only fits have.
Real trace_special(const Formula& part, const jit::Vocabulary& vocabulary) {
    const auto argument = [&](std::size_t i) { return jit::trace_number(part.arguments[i], vocabulary); };
    if (part.name == power_name) return trace_power(part, vocabulary).value();
    if (part.is_call("erf", 1)) return 1 - erfc(argument(0));
    if (part.is_call("erfc", 1)) return erfc(argument(0));
    if (part.is_call("faddeeva_re", 2)) return faddeeva({argument(0), argument(1)}).re;
    if (part.is_call("faddeeva_im", 2)) return faddeeva({argument(0), argument(1)}).im;
    std::vector<std::string> known = jit::built_in_functions();
    known.insert(known.end(), {"erf(x)", "erfc(x)", "faddeeva_re(x, y)", "faddeeva_im(x, y)"});
    throw InputError("unknown function '{}'. {}", excerpt(part.name), suggestion(part.name, known));
}

Scaled trace_scaled(const Formula& formula, const jit::Vocabulary& vocabulary) {
    const auto argument = [&](std::size_t i) { return trace_scaled(formula.arguments[i], vocabulary); };
    if (formula.kind != Formula::Kind::call) return {jit::trace_number(formula, vocabulary)};
    if (formula.is_call("exp", 1)) return {1, jit::trace_number(formula.arguments[0], vocabulary)};
    if (formula.is_call("neg", 1)) return Scaled{-1} * argument(0);
    if (formula.name == power_name) return trace_power(formula, vocabulary);
    if (formula.is_call("if", 3)) {
        const Mask condition = jit::trace_condition(formula.arguments[0], vocabulary);
        if (condition.is_constant()) return argument(condition.is(true) ? 1 : 2);
        const std::array sides{argument(1), argument(2)};
        return {select(condition, sides[0].factor, sides[1].factor),
                select(condition, sides[0].exponent, sides[1].exponent)};
    }
    if (formula.name.size() != 1 || formula.name == "^" || formula.arguments.size() != 2)
        return {jit::trace_number(formula, vocabulary)};
    const Scaled left = argument(0);
    const Scaled right = argument(1);
    if (formula.name == "*") return left * right;
    if (formula.name == "/") return {left.factor / right.factor, left.exponent - right.exponent};
    return sum_of({left, formula.name == "+" ? right : Scaled{-1} * right});
}

/// The exponent as a number, if it is one for which jit::pow() needs only products or a root.
std::optional<double> simple_exponent(const Formula& exponent) {
    const bool is_negated = exponent.is_call("neg", 1);
    const Formula& size = is_negated ? exponent.arguments[0] : exponent;
    if (size.kind != Formula::Kind::number) return std::nullopt;
    const double value = is_negated ? -size.number : size.number;
    return value == 0.5 || (value == std::floor(value) && std::abs(value) <= 64) ? std::optional(value) : std::nullopt;
}

}  // namespace

ScopedFormula::ScopedFormula(const UserFormula& formula, const std::function<Meaning(const std::string&)>& meaning_of) {
    // Evaluating the formula once, with 1 for each name, checks it and finds its names.
    const jit::Vocabulary finder = [&](const Formula& part) -> Real {
        if (part.kind != Formula::Kind::name) return trace_special(part, finder);
        names_.emplace(part.name, meaning_of(part.name));
        return 1;
    };
    jit::ParsedFormula(formula).number(finder);
    written_ = jit::parse_formula(formula.text);
    traced_ = uses_event(written_) ? for_events(written_) : written_;
}

bool ScopedFormula::uses_event(const Formula& part) const {
    if (part.kind != Formula::Kind::name)
        return std::ranges::any_of(part.arguments, [&](const Formula& each) { return uses_event(each); });
    const auto found = names_.find(part.name);
    return found != names_.end() && !found->second.is_parameter;
}

Formula ScopedFormula::shared_part(Formula part) {
    if (part.kind != Formula::Kind::call) return part;
    shared_parts_.push_back(std::move(part));
    return {Formula::Kind::name, static_cast<double>(shared_parts_.size() - 1), shared_name};
}

Formula ScopedFormula::for_events(Formula part) {
    std::vector<Formula>& arguments = part.arguments;
    const bool is_power = part.is_call("^", 2) || part.is_call("pow", 2);
    if (const auto exponent = is_power ? simple_exponent(arguments[1]) : std::nullopt) {
        part = call_of("^", {std::move(arguments[0]), literal(*exponent)});
    } else if (is_power) {
        part.name = power_name;
        for (const double base : {-1.0, 0.0}) arguments.push_back(call_of("^", {literal(base), arguments[1]}));
        // With an exponent that differs between events, those two powers would cost more than they save.
        if (uses_event(arguments[1])) part = call_of("^", {std::move(arguments[0]), std::move(arguments[1])});
    } else if (part.is_call("/", 2) && !uses_event(arguments[1])) {
        part = call_of("*", {std::move(arguments[0]), call_of("/", {literal(1), std::move(arguments[1])})});
    }
    for (Formula& argument : arguments) {
        const bool is_condition = argument.kind == Formula::Kind::call && is_among(argument.name, "compare and or not");
        if (uses_event(argument)) {
            argument = for_events(std::move(argument));
        } else if (!is_condition && !argument.is_call("exp", 1)) {
            argument = shared_part(std::move(argument));
        } else if (!is_condition) {
            // The exponential itself stays, so that scaled() still sees it.
            argument.arguments[0] = shared_part(std::move(argument.arguments[0]));
        }
    }
    return part;
}

jit::Vocabulary ScopedFormula::vocabulary(Scope& scope) const {
    return [this, &scope](const Formula& part) {
        if (part.kind != Formula::Kind::name) return trace_special(part, vocabulary(scope));
        if (part.name == shared_name) {
            const auto number = static_cast<std::size_t>(part.number);
            return scope.shared({this, "part", number},
                                [&] { return jit::trace_number(shared_parts_[number], vocabulary(scope)); });
        }
        const auto [is_parameter, index] = names_.at(part.name);
        return (is_parameter ? scope.parameters : scope.columns)[index];
    };
}

Real ScopedFormula::operator()(Scope& scope) const {
    const auto compute = [&] { return jit::trace_number(traced_, vocabulary(scope)); };
    const bool is_shared = std::ranges::all_of(names_, [](const auto& name) { return name.second.is_parameter; });
    return is_shared ? scope.shared({this, "value"}, compute) : compute();
}

Scaled ScopedFormula::scaled(Scope& scope) const {
    return trace_scaled(traced_, vocabulary(scope));
}

Reals ScopedFormula::switches(Scope& scope) const {
    const jit::Vocabulary names = vocabulary(scope);
    Reals found;
    const std::function<void(const Formula&)> search = [&](const Formula& part) {
        if (part.kind != Formula::Kind::call || !uses_event(part)) return;
        const auto argument = [&](std::size_t i) { return jit::trace_number(part.arguments[i], names); };
        if (part.name == "abs") found.push_back(argument(0));
        // A comparison has its signs between its values.
        const std::size_t stride = part.name == "compare" ? 2 : 1;
        for (std::size_t i = stride; i < part.arguments.size() && is_among(part.name, "compare min max"); i += stride) {
            const Real left = argument(i - stride);
            found.push_back(left - argument(i));
        }
        std::ranges::for_each(part.arguments, search);
    };
    search(traced_);
    return found;
}

Interval ScopedFormula::enclosure(const Reals& parameters, const std::vector<Interval>& columns) const {
    return enclosure_of(written_, [&](const std::string& name) {
        const auto [is_parameter, index] = names_.at(name);
        return is_parameter ? Interval{parameters[index].constant(), parameters[index].constant()} : columns[index];
    });
}

std::set<std::size_t> ScopedFormula::indices(bool of_parameters) const {
    std::set<std::size_t> found;
    for (const auto& [name, meaning] : names_) {
        if (meaning.is_parameter == of_parameters) found.insert(meaning.index);
    }
    return found;
}

}  // namespace hemera
