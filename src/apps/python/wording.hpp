// Rewords the engine's messages for Python, which has keywords where the command has flags.
#pragma once

#include <string>

namespace hemera::python {

/// Replaces each of the engine's phrases about a flag. A phrase has some of the engine's own words beside the flag, so
/// a user's text stays as it is, even the name of a file that looks like a flag.
std::string in_python_terms(std::string message);

}  // namespace hemera::python
