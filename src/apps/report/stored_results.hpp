// Stores a command's figure in its JSON, and reads it back for a report.
#pragma once

#include "apps/report/page.hpp"
#include "io/plots/figure.hpp"

namespace hemera {

/// Makes the field `report` of a command's JSON, which holds what a page needs beside the results. Curves are stored
/// without their style, and come back as lines. Only those of the command "histogram" keep it, and their kind of axes.
report::Json report_part(const std::string& command, const std::string& card, const Figure& figure);

Figure figure_in(const report::Json& part);

/// Reads a number, and takes null for NaN, since that is how JSON stores it.
double number_or_nan(const report::Json& json);

}  // namespace hemera
