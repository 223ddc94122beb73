// Holds some columns of a table in memory, and checks their values with messages that name the row.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "io/tables/table.hpp"

namespace hemera {

/// One column of finite numbers. A column that the table lacks may stand for a default value.
class NumberColumn {
  public:
    double operator[](std::size_t row) const { return values_ != nullptr ? (*values_)[row] : constant_; }
    /// Gives a whole number below `end`.
    std::size_t index(std::size_t row, std::size_t end) const;
    double positive(std::size_t row) const;
    /// Throws an InputError that reads "place: name is value, but must be <expected>."
    [[noreturn]] void fail(std::size_t row, std::string_view expected) const;

  private:
    friend class NumberTable;

    const class NumberTable* table_ = nullptr;
    std::string name_;
    const std::vector<double>* values_ = nullptr;
    double constant_ = 0;
};

/// The error for a table that would take more memory than its reader allows.
class TableTooLarge : public InputError {
  public:
    using InputError::InputError;
};

class NumberTable {
  public:
    /// Reads those of the named columns that the table has. `identifiers` are whole numbers of up to 64 bits, which a
    /// double would round. A value that is absent or not finite is an InputError.
    NumberTable(TableSource source, const std::vector<std::string>& numbers,
                const std::vector<std::string>& identifiers = {}, std::size_t most_bytes = std::size_t{1} << 31);
    /// Makes an empty table for add(). Messages call it `name`, and its rows entries.
    explicit NumberTable(std::filesystem::path name) : source_{std::move(name)} {}

    void add(std::string name, std::vector<double> values);

    std::size_t size() const { return rows_; }
    const std::filesystem::path& path() const { return source_.path; }
    bool has(std::string_view name) const { return find(name) != nullptr; }
    const std::vector<std::string>& unused_columns() const { return unused_; }
    /// It is an InputError if the table lacks the column and there is no default.
    NumberColumn column(std::string_view name, std::optional<double> otherwise = std::nullopt) const;
    /// A negative particle_id, which marks an unknown particle, is given as 0.
    const std::vector<std::uint64_t>& identifiers(std::string_view name) const;
    /// Names a row for a message. This is slow, since it reads the file again.
    std::string place(std::size_t row) const;

  private:
    friend class NumberReader;

    struct Stored {
        std::string name;
        std::size_t field = 0;
        std::vector<double> values{};
        std::vector<std::uint64_t> identifiers{};
    };

    const Stored* find(std::string_view name) const;
    [[noreturn]] void refuse_missing(std::string_view name) const;

    TableSource source_;
    /// Whether the rows are all those of the source, so that place() can look one up there.
    bool is_whole_source_ = false;
    /// The names of the source's columns that were not read.
    std::vector<std::string> unused_;
    std::deque<Stored> columns_;
    std::size_t rows_ = 0;
};

/// Reads a table row by row, so that its rows can go to several NumberTables.
class NumberReader {
  public:
    /// The arguments are those of a NumberTable.
    NumberReader(const TableSource& source, const std::vector<std::string>& numbers,
                 const std::vector<std::string>& identifiers, std::size_t most_bytes);

    /// A table with the columns that are read, and no rows.
    const NumberTable& columns() const { return empty_; }
    NumberTable empty_table(std::filesystem::path name) const;
    /// Whether each entry holds lists, and so stands for many rows.
    bool has_lists() const { return first_list_.has_value(); }
    double fraction_read() const { return table_->fraction_read(); }

    bool next() { return table_->next(entry_); }
    /// Gives an identifier of the present row, if it can be read.
    std::optional<std::uint64_t> identifier(std::string_view name) const;
    /// Throws an InputError if the present row has a fault. The table is then of no further use.
    void append_to(NumberTable& table) const;
    /// Reads all rows several times as fast. It gives up, and returns false, at a fault or at a long identifier.
    bool read_plain_blocks(NumberTable& table);

  private:
    std::unique_ptr<TableReader> table_;
    NumberTable empty_;
    std::size_t first_identifier_ = 0;
    std::optional<std::size_t> first_list_;
    std::size_t most_bytes_;
    TableEntry entry_;
};

/// A pipe can be read only once.
bool can_be_read_twice(const TableSource& source);

/// Splits a text of names at its spaces.
std::vector<std::string> column_names(std::string_view text);

/// Returns the file `name` in the folder, or the same compressed, if it exists.
std::optional<std::filesystem::path> find_table(const std::filesystem::path& folder, const std::string& name);

}  // namespace hemera
