// Turns the files, patterns and range of entries that a user names into the source of one table.
#pragma once

#include "core/support/reporter.hpp"
#include "io/tables/table.hpp"

namespace hemera {

/// Parses FIRST:END, of which either may be left out. An empty text gives no range.
std::optional<EntryRange> parse_entry_range(std::string_view text);

/// The name of an existing file is never a pattern, whatever characters it has.
bool is_pattern(const std::string& name);

/// Replaces each pattern, such as "run*.root", by the files that match it, in the order of their names' bytes. It is an
/// InputError if a pattern matches nothing, or if a file comes twice.
std::vector<std::filesystem::path> list_files(const std::vector<std::string>& names);

/// Limits a source to the entries FIRST:END. The reporter gets a warning if they end early, and must outlive the
/// source.
TableSource with_entries(TableSource source, std::string_view range, Reporter& reporter);

/// The source that reads these files and patterns, one after another. There must be at least one.
TableSource source_of_files(const std::vector<std::string>& names);

/// The columns that say where an output row came from. A single file needs none, since `entry` says it all.
std::vector<Field> origin_fields(const TableSource& source);
/// Their values for the entry that the source's table has read last.
std::vector<Cell> origin_cells(const TableReader& table);

}  // namespace hemera
