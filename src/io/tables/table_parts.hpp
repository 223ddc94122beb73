// Checks that tables which several jobs have written fit together, by their records and their rows.
#pragma once

#include "core/support/reporter.hpp"
#include "io/tables/table_record.hpp"

namespace hemera {

class TableParts {
  public:
    /// Pipes are left unread, and so unchecked.
    explicit TableParts(const std::vector<std::filesystem::path>& files);

    /// Warns if the tables of weights were made with different cards, programs or precisions. Seeds may differ.
    void warn_of_differences(Reporter& reporter) const;
    /// Warns if, of several tables of weights, some have no record to compare. `consequence` ends the message.
    void warn_of_missing_records(std::string_view consequence, Reporter& reporter) const;
    /// Throws an InputError if two tables of weights have selected the same event.
    void refuse_overlaps() const;
    /// Joins the tables that one card made from ranges of the same input. Any other table is a sample of its own.
    std::vector<TableSource> samples() const;

  private:
    struct Part {
        std::filesystem::path file;
        bool has_weights = false;
        std::optional<TableRecord> record{};
    };

    std::vector<Part> with_weights() const;

    std::vector<Part> parts_;
};

}  // namespace hemera
