// Turns the arguments that Python gives to a job into the options of a command.
#pragma once

#include "apps/commands/commands.hpp"
#include "apps/python/bindings.hpp"
#include "io/tables/memory_table.hpp"

namespace hemera::python {

/// Entries that override the card. Each is a key, and a value that is written in TOML.
using Entries = std::vector<std::pair<std::string, std::string>>;
/// A column of events from Python: its name, its values, its offsets if it is a list, and its texts if it is a label. A
/// label that is not a number has no values. This is the class Column of python/hemera/_tables.py.
using GivenColumn =
    std::tuple<std::string, Array<double>, std::optional<Array<std::int64_t>>, std::vector<std::string>>;
using GivenColumns = std::optional<std::vector<GivenColumn>>;

/// The files and patterns of a job's events, or else their columns; and the range of entries as FIRST:END, or "".
using GivenSource = std::tuple<std::vector<std::string>, GivenColumns, std::string>;

/// The table refers to the arrays, and does not copy them. It is null if there are no columns.
std::shared_ptr<const MemoryTable> memory_table_of(const GivenColumns& columns);

/// Builds the options that the command line would give.
commands::Options options_for(const std::string& card, const Entries& entries, const std::string& file,
                              const GivenColumns& columns, const HardwareChoice& hardware);
commands::Options options_for(const std::string& card, const Entries& entries, const GivenSource& source,
                              const HardwareChoice& hardware);

}  // namespace hemera::python
