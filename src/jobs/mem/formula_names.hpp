// Tells what a formula of a card depends on.
#pragma once

#include <set>
#include <string>

#include "jit/ir/formula.hpp"

namespace hemera {

/// The names of all variables, objects and functions in a formula, in lower case.
std::set<std::string> names_used_by(const UserFormula& formula);

}  // namespace hemera
