// Writes the sections of a report. Each function adds the section on one kind of result.
#pragma once

#include <filesystem>
#include <optional>

#include "apps/report/page.hpp"
#include "apps/report/report.hpp"

namespace hemera::report {

/// Describes a run of `generate` from its summary, from its events, or from both. An absent summary is null.
void add_generation(Page& page, const std::string& source, const Json& summary, const std::string& card,
                    const std::optional<std::filesystem::path>& events, Reporter& reporter);

/// Adds the card's histograms, if the result has any.
void add_histograms(Page& page, const Json& result);

/// Describes tables of weights. The first table is the signal of the ROC curves.
void add_weights(Page& page, const std::vector<std::filesystem::path>& tables, const std::string& card,
                 Discriminants discriminants, Reporter& reporter);

void add_fit(Page& page, const std::string& source, const Json& result);

void add_calibration(Page& page, const std::string& source, const Json& result);
/// Adds the numbers and the warnings of a calibration to the present section.
void add_calibration_table(Page& page, const Json& calibration);
void add_derivation(Page& page, const std::string& source, const Json& result);

void add_tracks(Page& page, const std::string& source, const Json& result);

}  // namespace hemera::report
