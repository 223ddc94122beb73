// Writes histograms into a new ROOT file.
#pragma once

#include "io/tables/root_module.hpp"

namespace hemera {

/// Writes to `temporary`, and names `destination` in messages.
void write_root_histograms(const std::filesystem::path& temporary, const std::filesystem::path& destination,
                           const std::vector<RootHistogram>& histograms);

}  // namespace hemera
