// The report's sections on runs of `generate` and on event files, which start with their comparison if there are
// several.
#pragma once

#include <filesystem>
#include <optional>

#include "apps/report/page.hpp"
#include "core/support/reporter.hpp"

namespace hemera::report {

struct ReportedRun {
    /// The name of the file that the user gave, with the values of any scanned parameters.
    std::string name;
    /// This is null for the events of another generator.
    Json summary;
    std::string card;
    std::optional<std::filesystem::path> events;
};

/// Overlays the distributions of the runs that have the same unit. Those runs lose their `events`, so that their own
/// sections do not show the distributions again. A run that then has nothing to show is removed.
void compare_events(Page& page, std::vector<ReportedRun>& runs, Reporter& reporter);

/// Overlays the cards' one-dimensional histograms that have the same name, formula, edges and unit. Each pair is the
/// name of a result, and its field `histograms`.
void compare_histograms(Page& page, const std::vector<std::pair<std::string, Json>>& results);

}  // namespace hemera::report
