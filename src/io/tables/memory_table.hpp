// Presents arrays in memory, such as NumPy's, as a table.
#pragma once

#include <span>

#include "io/tables/table.hpp"

namespace hemera {

/// The caller owns the arrays, and must keep them alive for as long as the table is read.
struct MemoryTable {
    struct Column {
        Field field;
        std::span<const double> values;
        /// In a field of lists, entry i has the values from offsets[i] up to offsets[i + 1].
        std::span<const std::int64_t> offsets{};
        /// Each entry is given as text if the field is one of text, which has no `values`, or if a double would round
        /// its whole numbers.
        std::span<const std::string> texts{};
    };

    /// The bytes of a detector's readout, which only the tracking takes in place of columns.
    struct Raw {
        std::string_view bytes;
        /// Otherwise they hold any number of events, as a file does.
        bool is_one_event;
    };

    std::vector<Column> columns;
    std::optional<Raw> raw{};
};

/// Throws an InputError if the columns differ in their numbers of entries.
std::unique_ptr<TableReader> open_memory_table(std::shared_ptr<const MemoryTable> table, std::filesystem::path name);

}  // namespace hemera
