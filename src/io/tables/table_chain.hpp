// Reads a range of entries of one file, or of several files in turn, as one table.
#pragma once

#include "io/tables/table.hpp"

namespace hemera {

/// This is TableSource::open() for a source with a list of files or a range. It looks at the head of every file at
/// once, so that a fault shows before any work is done. After that, only one file at a time is open.
std::unique_ptr<TableReader> open_chain(const TableSource& source, const std::string& tree);

}  // namespace hemera
