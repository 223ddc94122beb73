// Reads a histogram that a card names or holds: either `file` (and `name`, for ROOT), or `edges` and `contents` (and
// perhaps `variances`).
#pragma once

#include "io/tables/counts.hpp"
#include "io/toml/entry.hpp"

namespace hemera {

/// The keys of such a table.
std::vector<std::string> counts_keys();

/// With two axes, `edges` holds a list for each, and `contents` a list for each bin of the first. A `parent`, such as
/// the template that this table varies, supplies the `file` or the `edges` if they are left out.
Counts counts_of(const Entry& table, int axes, const Entry* parent = nullptr);

/// Reads a list of at least two rising numbers.
std::vector<double> rising_edges(const Entry& list);

}  // namespace hemera
