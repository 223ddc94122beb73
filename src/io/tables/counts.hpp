// Reads a histogram together with the variances of its bins, as binned fits and their templates need it.
#pragma once

#include "io/tables/table.hpp"

namespace hemera {

struct Counts {
    /// The edges along each axis.
    std::vector<std::vector<double>> edges;
    /// The last axis runs fastest. A content may be negative, and is NaN for a bin that a table does not list.
    std::vector<double> contents;
    /// The sum of the squared weights in each bin. It equals the content if the source gives no errors.
    std::vector<double> variances;
    bool has_variances = false;
};

/// Whether the table lists bins, by the columns x_low, x_high and content.
bool lists_bins(const TableReader& table);
/// Reads such a table. With two `axes` it also has y_low and y_high. It may have a column `error` or `variance`.
Counts counts_in(TableReader& table, int axes);
/// Reads such a table from a file, or else the TH1 or TH2 of that name from a ROOT file.
Counts read_counts(const std::filesystem::path& path, const std::string& name, int axes);

}  // namespace hemera
