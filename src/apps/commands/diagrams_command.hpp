// The command `diagrams`, which draws all Feynman diagrams of a process.
#pragma once

#include "apps/commands/commands.hpp"

namespace hemera::commands {

Outcome run_diagrams(const Options& options, Ranks& ranks, Reporter& reporter);

}  // namespace hemera::commands
