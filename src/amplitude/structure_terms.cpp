#include "amplitude/structure_terms.hpp"

#include "kernel/formula.hpp"
#include "support/error.hpp"

namespace hemera {

namespace {

using kernel::Formula;
using Terms = std::vector<StructureTerm>;

std::complex<double> number_of(const Formula& formula) {
    return kernel::evaluate_complex(formula, [](const std::string& name) -> std::complex<double> {
        throw InputError("a vertex's structure holds the name '{}', which is not supported.", name);
    });
}

Terms product(const Terms& left, const Terms& right) {
    Terms terms;
    for (const StructureTerm& first : left) {
        for (const StructureTerm& second : right) {
            StructureTerm& term = terms.emplace_back(first);
            term.coefficient *= second.coefficient;
            term.factors.insert(term.factors.end(), second.factors.begin(), second.factors.end());
        }
    }
    return terms;
}

Terms expand(const Formula& formula) {
    if (formula.kind != Formula::Kind::call || formula.name == "complex") return {{number_of(formula), {}}};
    const std::vector<Formula>& parts = formula.arguments;
    if (formula.name == "neg") return product({{-1, {}}}, expand(parts[0]));
    if (formula.name == "*") return product(expand(parts[0]), expand(parts[1]));
    if (formula.name == "/") return product(expand(parts[0]), {{1.0 / number_of(parts[1]), {}}});
    if (formula.name == "+" || formula.name == "-") {
        Terms terms = expand(parts[0]);
        const Terms more = product({{formula.name == "+" ? 1 : -1, {}}}, expand(parts[1]));
        terms.insert(terms.end(), more.begin(), more.end());
        return terms;
    }
    IndexedSymbol symbol{formula.name, {}};
    for (const Formula& index : parts) symbol.indices.push_back(static_cast<int>(number_of(index).real()));
    return {{1, {symbol}}};
}

}  // namespace

std::vector<StructureTerm> expand_structure(const std::string& text) {
    return expand(kernel::parse_formula(text));
}

}  // namespace hemera
