#include "jit/ir/formula.hpp"

#include <algorithm>
#include <array>
#include <numbers>

#include "core/support/error.hpp"

namespace hemera::jit {

namespace {

/// Comparing these numbers is several times quicker than comparing the names, which matters where the host evaluates a
/// formula for every event. No built-in name has more than eight letters, and all longer ones give 0.
constexpr std::uint64_t key_of(std::string_view name) {
    std::uint64_t key = 0;
    for (const char letter : name.size() <= 8 ? name : "") key = key << 8U | static_cast<unsigned char>(letter);
    return key;
}

template <class... Arguments>
struct BuiltIn {
    std::string_view name;
    Real (*apply)(Arguments...);
    std::uint64_t key = key_of(name);
};

constexpr auto unary_functions = std::to_array<BuiltIn<Real>>({
    {"abs", abs},
    {"acos", [](Real x) { return atan2(abs(sqrt(1 - square(x))), x); }},
    {"asin", [](Real x) { return atan2(x, sqrt(1 - square(x))); }},
    {"atan", atan},
    {"cos", cos},
    {"cosh", [](Real x) { return (exp(x) + exp(-x)) / 2; }},
    {"exp", exp},
    {"floor", floor},
    {"log", log},
    {"neg", [](Real x) { return -x; }},
    {"sin", sin},
    {"sinh", [](Real x) { return (exp(x) - exp(-x)) / 2; }},
    {"sqrt", sqrt},
    {"tan", tan},
    {"tanh", [](Real x) { return 1 - 2 / (exp(2 * x) + 1); }},
});

constexpr auto binary_functions = std::to_array<BuiltIn<Real, Real>>({
    {"+", operator+},
    {"-", [](Real a, Real b) { return a - b; }},
    {"*", operator*},
    {"/", operator/},
    {"^", pow},
    {"pow", pow},
    {"atan2", atan2},
    {"min", min},
    {"max", max},
});

bool is_condition(const Formula& formula) {
    if (formula.kind != Formula::Kind::call) return false;
    switch (key_of(formula.name)) {
        case key_of("compare"): return true;
        case key_of("and"):
        case key_of("or"): return formula.arguments.size() == 2;
        case key_of("not"): return formula.arguments.size() == 1;
        default: return false;
    }
}

Mask compare(Real left, std::string_view sign, Real right) {
    if (sign == "<") return left < right;
    if (sign == ">") return left > right;
    if (sign == "<=") return left <= right;
    if (sign == ">=") return left >= right;
    return sign == "==" ? equal(left, right) : !equal(left, right);
}

/// Arguments are traced from left to right in separate statements, so that every compiler records the same graph.
Real trace_call(const Formula& call, const Vocabulary& vocabulary) {
    const auto argument = [&](std::size_t i) { return trace_number(call.arguments[i], vocabulary); };
    const std::size_t count = call.arguments.size();
    const std::uint64_t key = key_of(call.name);
    if (const auto* unary = std::ranges::find(unary_functions, key, &BuiltIn<Real>::key);
        unary != unary_functions.end()) {
        if (count != 1) throw InputError("{}() takes one argument, not {}.", call.name, count);
        return unary->apply(argument(0));
    }
    if (const auto* binary = std::ranges::find(binary_functions, key, &BuiltIn<Real, Real>::key);
        binary != binary_functions.end()) {
        if (count != 2 && call.name != "min" && call.name != "max") {
            throw InputError("{}() takes two arguments, not {}.", call.name, count);
        }
        Real result = argument(0);
        // A literal exponent stays a constant of the kernel, so that x^2 becomes the product x*x.
        if (key == key_of("^") && call.arguments[1].kind == Formula::Kind::number) {
            return pow(result, call.arguments[1].number);
        }
        for (std::size_t i = 1; i < count; ++i) result = binary->apply(result, argument(i));
        return result;
    }
    if (key == key_of("if")) {
        if (count != 3) throw InputError("if() takes a condition and two values.");
        const Mask condition = trace_condition(call.arguments[0], vocabulary);
        const Real if_true = argument(1);
        return select(condition, if_true, argument(2));
    }
    return vocabulary(call);
}

/// Replaces each bare name that stands for a condition by "name != 0".
void compare_flags_with_zero(Formula& formula) {
    const bool is_logical = is_condition(formula) && formula.name != "compare";
    for (Formula& part : formula.arguments) {
        compare_flags_with_zero(part);
        const bool is_tested = is_logical || (formula.name == "if" && &part == formula.arguments.data());
        if (is_tested && part.kind == Formula::Kind::name)
            part = {Formula::Kind::call, 0, "compare", {part, {Formula::Kind::name, 0, "!="}, {}}};
    }
}

}  // namespace

Real trace_number(const Formula& formula, const Vocabulary& vocabulary) {
    if (is_condition(formula))
        throw InputError("a condition stands where a number is needed. Use if(condition, a, b).");
    switch (formula.kind) {
        // A number becomes a run-time parameter, so that changing its value in the card compiles no new kernel.
        case Formula::Kind::number: return parameter(formula.number);
        case Formula::Kind::name:
            return key_of(formula.name) == key_of("pi") ? Real(std::numbers::pi) : vocabulary(formula);
        default: return trace_call(formula, vocabulary);
    }
}

Mask trace_condition(const Formula& formula, const Vocabulary& vocabulary) {
    if (!is_condition(formula))
        throw InputError("a number stands where a condition is needed. Compare it with < or >.");
    const std::vector<Formula>& parts = formula.arguments;
    if (key_of(formula.name) == key_of("compare")) {
        Mask holds(true);
        Real left = trace_number(parts[0], vocabulary);
        for (std::size_t i = 1; i < parts.size(); i += 2) {
            const Real right = trace_number(parts[i + 1], vocabulary);
            holds = holds && compare(left, parts[i].name, right);
            left = right;
        }
        return holds;
    }
    const Mask first = trace_condition(parts[0], vocabulary);
    if (formula.name == "not") return !first;
    const Mask second = trace_condition(parts[1], vocabulary);
    return formula.name == "and" ? first && second : first || second;
}

ParsedFormula::ParsedFormula(UserFormula formula)
    : source_(std::move(formula)), tree_(at_place(source_.place, [&] { return parse_formula(source_.text); })) {}

ParsedFormula& ParsedFormula::allow_flags() {
    compare_flags_with_zero(tree_);
    return *this;
}

Real ParsedFormula::number(const Vocabulary& vocabulary) const {
    return at_place(source_.place, [&] { return trace_number(tree_, vocabulary); });
}

Mask ParsedFormula::condition(const Vocabulary& vocabulary) const {
    return at_place(source_.place, [&] { return trace_condition(tree_, vocabulary); });
}

Real ParsedFormula::number_or_condition(const Vocabulary& vocabulary) const {
    return is_condition(tree_) ? select(condition(vocabulary), 1, 0) : number(vocabulary);
}

std::vector<std::string> built_in_functions() {
    std::vector<std::string> names{"pow", "atan2", "min", "max", "if"};
    for (const BuiltIn<Real>& function : unary_functions) names.emplace_back(function.name);
    return names;
}

}  // namespace hemera::jit
