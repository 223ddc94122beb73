#include "density/scope.hpp"

#include "density/faddeeva.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace hemera {

Real Scope::shared(Key key, const Compute& compute) {
    if (!sharer) return compute();
    const auto outer = std::exchange(sharer, nullptr);
    const Real value = outer(key, compute);
    sharer = outer;
    return value;
}

ScopedFormula::ScopedFormula(UserFormula formula, const std::function<Meaning(const std::string&)>& meaning_of)
    : formula_(std::move(formula)) {
    evaluate([&](const std::string& name) {
        names_.emplace(name, meaning_of(name));
        return 1;
    });
}

Real ScopedFormula::evaluate(const std::function<Real(const std::string&)>& value_of) const {
    const kernel::Vocabulary vocabulary = [&](const kernel::Formula& part) {
        if (part.kind == kernel::Formula::Kind::name) return value_of(part.name);
        const auto argument = [&](std::size_t i) { return kernel::trace_number(part.arguments[i], vocabulary); };
        if (part.is_call("erf", 1)) return 1 - erfc(argument(0));
        if (part.is_call("erfc", 1)) return erfc(argument(0));
        if (part.is_call("faddeeva_re", 2)) return faddeeva({argument(0), argument(1)}).re;
        if (part.is_call("faddeeva_im", 2)) return faddeeva({argument(0), argument(1)}).im;
        std::vector<std::string> known = kernel::built_in_functions();
        known.insert(known.end(), {"erf(x)", "erfc(x)", "faddeeva_re(x, y)", "faddeeva_im(x, y)"});
        throw InputError("unknown function '{}'. {}", excerpt(part.name), suggestion(part.name, known));
    };
    return formula_.number(vocabulary);
}

Real ScopedFormula::operator()(Scope& scope) const {
    return scope.shared({this, 0}, [&] {
        return evaluate([&](const std::string& name) {
            const auto [is_parameter, index] = names_.at(name);
            return (is_parameter ? scope.parameters : scope.columns)[index];
        });
    });
}

std::set<std::size_t> ScopedFormula::columns() const {
    std::set<std::size_t> found;
    for (const auto& [name, meaning] : names_) {
        if (!meaning.is_parameter) found.insert(meaning.index);
    }
    return found;
}

}  // namespace hemera
