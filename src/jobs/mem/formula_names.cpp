#include "jobs/mem/formula_names.hpp"

#include "core/support/error.hpp"
#include "core/support/text.hpp"

namespace hemera {

namespace {

void collect_names(const jit::Formula& formula, std::set<std::string>& names) {
    names.insert(lower_case(formula.name));
    for (const jit::Formula& argument : formula.arguments) collect_names(argument, names);
}

}  // namespace

std::set<std::string> names_used_by(const UserFormula& formula) {
    std::set<std::string> names;
    collect_names(at_place(formula.place, [&] { return jit::parse_formula(formula.text); }), names);
    return names;
}

}  // namespace hemera
