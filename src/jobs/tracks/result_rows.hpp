// Defines the tables of `hemera tracks`, and writes an event's rows of each as CSV.
#pragma once

#include "jobs/tracks/tracked_event.hpp"

namespace hemera {

enum class ResultTable : std::uint8_t { tracks, hits, vertices, doublets, counts };

std::string_view name_of(ResultTable table);
std::vector<Field> fields_of(ResultTable table);

/// Real numbers have eight digits, and the covariances of tracks six. Only the last cell of a row can have a comma in
/// it, and is then quoted.
std::string csv_rows(ResultTable table, const TrackedEvent& event);

}  // namespace hemera
