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

class NumberTable {
  public:
    /// Reads those of the named columns that the table has. `identifiers` are whole numbers of up to 64 bits, which a
    /// double would round. A value that is absent or not finite is an InputError.
    NumberTable(TableSource source, const std::vector<std::string>& numbers,
                const std::vector<std::string>& identifiers = {});
    /// Makes an empty table for add(). Messages call it `name`, and its rows entries.
    explicit NumberTable(std::filesystem::path name) : source_{std::move(name)} {}

    void add(std::string name, std::vector<double> values);

    std::size_t size() const { return rows_; }
    const std::filesystem::path& path() const { return source_.path; }
    bool has(std::string_view name) const { return find(name) != nullptr; }
    /// It is an InputError if the table lacks the column and there is no default.
    NumberColumn column(std::string_view name, std::optional<double> otherwise = std::nullopt) const;
    /// A negative identifier, which marks an unknown one, is given as 0.
    const std::vector<std::uint64_t>& identifiers(std::string_view name) const;
    /// Names a row for a message. This is slow, since it reads the file again.
    std::string place(std::size_t row) const;

  private:
    struct Stored {
        std::string name;
        std::size_t field = 0;
        std::vector<double> values{};
        std::vector<std::uint64_t> identifiers{};
    };

    const Stored* find(std::string_view name) const;
    [[noreturn]] void refuse_missing(std::string_view name) const;

    TableSource source_;
    /// The names of all columns of the source, which are empty if the table was made by add().
    std::vector<std::string> known_;
    std::deque<Stored> columns_;
    std::size_t rows_ = 0;
};

/// Returns the file `name` in the folder, or the same compressed, if it exists.
std::optional<std::filesystem::path> find_table(const std::filesystem::path& folder, const std::string& name);

}  // namespace hemera
