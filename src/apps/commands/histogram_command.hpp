// Puts histograms into the result of `generate` or `histogram`.
#pragma once

#include "apps/commands/context.hpp"
#include "physics/histograms/histogram.hpp"

namespace hemera::commands {

/// Adds the histograms and their panels to the JSON, and a summary to the text. It also writes the file, if one is
/// given.
void add_histograms(const HistogramSet& set, const std::optional<std::filesystem::path>& file, Json& json,
                    std::string& text);

}  // namespace hemera::commands
