// Splits a table of pixels or hits into its events, by its column `event` or `event_id`. If its entries hold lists,
// each entry is an event.
#pragma once

#include "input/tracking/event_series.hpp"

namespace hemera {

/// Events come in the order of their numbers. If the rows are in that order, only one event is held in memory. A table
/// without such a column is one event.
std::unique_ptr<EventFile> open_table_events(const TableSource& source, const TrackerCard& card,
                                             std::size_t most_bytes);

/// The event of a file that has only one, and that load_event() is to read.
FoundEvent event_of_file(const std::filesystem::path& path);

}  // namespace hemera
