// Writes a table of the tracking's results to a file.
#pragma once

#include "jobs/tracks/result_rows.hpp"

namespace hemera {

/// The file is ROOT if its name ends in .root. Otherwise it is CSV, gzipped if the name ends in .gz.
std::unique_ptr<TrackingOutput> make_result_file(ResultTable table, std::filesystem::path path);

}  // namespace hemera
