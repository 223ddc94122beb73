#include "io/csv_layout.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <tuple>

#include "io/csv_syntax.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace hemera {

namespace {

constexpr std::size_t sampled_rows = 200;

struct SampledRow : CsvRow {
    /// Its last line, from 1.
    std::size_t line = 0;
    std::size_t numbers = 0;
    std::size_t words = 0;

    void count_cells() {
        numbers = words = 0;
        for (const std::string& cell : cells) {
            if (!cell.empty()) ++(csv_number(cell) || number_with_decimal_comma(cell) ? numbers : words);
        }
    }
    bool has_blanks() const {
        return std::ranges::any_of(cells, [](const std::string& cell) { return cell.find(' ') != std::string::npos; });
    }
};

/// The first rows of a file, if that were its separator.
class CsvSample {
  public:
    CsvSample(const std::vector<std::string_view>& lines, char separator) : separator_(separator) {
        SampledRow row;
        std::optional<SampledRow> comment;
        for (std::size_t i = 0; i < lines.size() && rows_.size() < sampled_rows; ++i) {
            const std::string_view text = trimmed(lines[i]);
            // A header may start with #, as NumPy writes it or to name a column of row numbers.
            const bool is_comment = !row.is_open && (rows_.empty() ? text.starts_with('#') : is_csv_comment(text));
            row.add_line(is_comment ? text.substr(1) : lines[i], separator);
            if (is_comment) row.is_open = false;
            if (row.is_open || row.is_empty()) continue;
            row.line = i + 1;
            row.count_cells();
            if (is_comment) {
                comment = row;
                continue;
            }
            if (rows_.empty() && row.numbers > 0 && comment && comment->numbers == 0 &&
                comment->cells.size() == row.cells.size())
                rows_.push_back(*comment);
            rows_.push_back(row);
        }
        find_header();
    }

    /// Greater for the likelier separator.
    std::tuple<bool, std::size_t, std::size_t> merit() const {
        const std::size_t columns = header_ ? rows_[*header_].cells.size() : 0;
        return {columns > 1, count_numbers(), columns};
    }

    CsvLayout layout(const std::string& file) const {
        if (!header_) {
            throw InputError("{}: found no header. A CSV file must name its columns in a row above the numbers.", file);
        }
        const SampledRow& header = rows_[*header_];
        const std::span body = std::span(rows_).subspan(*header_ + 1);
        if (!body.empty() &&
            std::ranges::none_of(body, [](const SampledRow& r) { return r.numbers > 0 || r.has_quotes; })) {
            throw InputError(
                "{}:{}: found no numbers between commas, semicolons or tabs. Give a CSV, LHE, HepMC3, "
                "LHCO or ROOT file.",
                file, body[0].line);
        }
        if (header.cells.size() > max_csv_columns)
            throw InputError("{}:{}: a CSV file may have at most {} columns.", file, header.line, max_csv_columns);
        CsvLayout result{separator_, header.cells, header.line};
        for (const SampledRow& row : body) {
            for (const std::string& cell : row.cells) {
                if (cell.find('.') != std::string::npos && csv_number(cell) && !may_group_thousands(cell, '.'))
                    result.has_decimal_point = true;
                if (number_with_decimal_comma(cell) && !may_group_thousands(cell, ',')) result.has_decimal_comma = true;
            }
        }
        for (std::size_t column = 0; column < header.cells.size(); ++column) {
            SampledRow cells;
            for (const SampledRow& row : body) {
                if (column < row.cells.size()) cells.cells.push_back(row.cells[column]);
            }
            cells.count_cells();
            result.has_only_words.push_back(cells.words > 0 && cells.numbers == 0);
        }
        return result;
    }

  private:
    std::size_t count_numbers() const {
        std::size_t numbers = 0;
        for (const SampledRow& row : rows_) numbers += row.numbers;
        return numbers;
    }

    std::size_t usual_width() const {
        std::map<std::size_t, std::size_t> rows_by_width;
        std::pair<std::size_t, std::size_t> commonest;
        for (const SampledRow& row : rows_)
            commonest = std::max(commonest, {++rows_by_width[row.cells.size()], row.cells.size()});
        return commonest.second;
    }

    /// Of two rows of words, the upper one is a title if it reads like a sentence or stands apart.
    static bool is_title_of(const SampledRow& upper, const SampledRow& lower) {
        return lower.numbers == 0 && upper.has_blanks() && (!lower.has_blanks() || lower.line > upper.line + 1);
    }

    /// It is the row above the data that names most columns.
    void find_header() {
        const std::size_t width = usual_width();
        const bool has_data = count_numbers() > 0;
        // Twice the number of names. A row with more words than there are columns comes last.
        const auto fit = [&](const SampledRow& row) { return row.words > width ? 1 : 2 * row.words; };
        for (std::size_t i = 0; i < rows_.size(); ++i) {
            const SampledRow& row = rows_[i];
            const bool is_data = row.numbers > 0 && row.cells.size() >= width;
            const bool may_be_header = row.words > 0 || (i == 0 && row.has_quotes);
            if (is_data && (!may_be_header || (header_ && fit(rows_[*header_]) >= width))) return;
            if (!may_be_header) continue;
            const SampledRow& best = rows_[header_.value_or(i)];
            const bool is_complete = best.words + best.numbers == width;
            if (!header_ || (fit(row) > fit(best) && !is_complete) ||
                (has_data && !row.has_quotes && fit(row) >= fit(best) && is_title_of(best, row)))
                header_ = i;
        }
    }

    char separator_;
    std::vector<SampledRow> rows_;
    std::optional<std::size_t> header_;
};

}  // namespace

CsvLayout find_csv_layout(const LineReader& lines) {
    const std::string file = lines.path().string();
    std::vector<std::string_view> head = lines_of(lines.head());
    if (!lines.head_is_all()) head.pop_back();
    if (head.empty()) {
        throw InputError("{}: the header of a CSV file must lie in its first {} MB. Is this the right file?", file,
                         LineReader::head_megabytes);
    }
    if (head[0].starts_with("sep=")) head[0] = {};  // Excel's hint
    const std::array samples{CsvSample(head, ';'), CsvSample(head, '\t'), CsvSample(head, ',')};
    const CsvSample& best = *std::ranges::max_element(samples, {}, &CsvSample::merit);
    // In a single column, a comma can only be a decimal one.
    return (std::get<0>(best.merit()) ? best : samples[0]).layout(file);
}

bool is_csv_comment(std::string_view line) {
    return line == "#" || line.starts_with("# ");
}

}  // namespace hemera
