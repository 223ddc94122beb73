// Parses the rows, cells and numbers of CSV files, after RFC 4180.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hemera {

struct CsvRow {
    /// The cells are stored without their quotes and outer blanks.
    std::vector<std::string> cells;
    /// Whether a quote is still open, so that the next line belongs to this row.
    bool is_open = false;
    bool has_quotes = false;

    /// Starts a new row, unless this one is open. The line is given without its end. A blank as the separator
    /// stands for any run of blanks and tabs.
    void add_line(std::string_view line, char separator);
    /// Whether the row has nothing but separators, which is how spreadsheets save an unused row.
    bool is_empty() const;
};

/// Parses quickly the rows that programs write: those without quotes, whose cells of interest are bare finite numbers.
class PlainRows {
  public:
    /// `is_read` says for each cell of a row whether it is of interest.
    PlainRows(char separator, const std::vector<bool>& is_read);

    /// Returns false if the line is not such a row.
    bool parse(std::string_view line);
    double number_at(std::size_t cell) const { return numbers_[cell].value_or(0); }

  private:
    char separator_;
    std::vector<std::optional<double>> numbers_;
};

/// Parses a number whose decimal mark, if it has one, is a point. The words nan and inf count as numbers.
std::optional<double> csv_number(std::string_view cell);
std::optional<double> number_with_decimal_comma(std::string_view cell);
/// Parses True or False, in the spellings of pandas, R, Julia and spreadsheets.
std::optional<bool> csv_flag(std::string_view cell);

/// Whether `mark` may separate thousands, as in 1,234 but not in 0,234 or 1,23.
bool may_group_thousands(std::string_view number, char mark);

/// Whether a spreadsheet would evaluate this text. An apostrophe in front prevents that.
bool looks_like_formula(std::string_view text);

}  // namespace hemera
