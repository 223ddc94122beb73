// Declares the arguments of the commands that analyse events: those of the matrix element method, and of fits.
#pragma once

#include <CLI/CLI.hpp>

#include "apps/commands/commands.hpp"

namespace hemera::cli {

void declare_weigh(CLI::App& command, commands::Options& options);
void declare_smear(CLI::App& command, commands::Options& options);
void declare_derive(CLI::App& command, commands::Options& options);
void declare_roc(CLI::App& command, commands::Options& options);
void declare_fit(CLI::App& command, commands::Options& options);
void declare_calibrate(CLI::App& command, commands::Options& options);

}  // namespace hemera::cli
