#pragma once

#include <vector>

#include "dispatch/journal.hpp"
#include "support/reporter.hpp"

namespace hemera {

/// The journal that the user named, or else one beside the first of the outputs that is a plain file. Whatever killed
/// runs left of those is removed. With no such output it lies in the cache, and a run that cannot have one there gets
/// none.
std::unique_ptr<Journal> open_journal_of_run(const std::string& identity, std::optional<std::filesystem::path> path,
                                             std::vector<std::filesystem::path> outputs, bool restart,
                                             Reporter& reporter);

}  // namespace hemera
