// Reads a CSV file as a table.
#include <algorithm>
#include <numeric>

#include "core/support/error.hpp"
#include "core/support/text.hpp"
#include "io/tables/csv_columns.hpp"
#include "io/tables/csv_syntax.hpp"
#include "io/tables/text_table.hpp"

namespace hemera {

namespace {

/// Whether the cell starts with the apostrophe that keeps a spreadsheet from taking text for a formula.
bool has_formula_guard(std::string_view cell) {
    return cell.starts_with('\'') && looks_like_formula(cell.substr(1));
}

class CsvTable : public TextTable {
  public:
    explicit CsvTable(std::unique_ptr<LineReader> source)
        : TextTable(TableFormat::csv, std::move(source)), layout_(find_csv_layout(*lines)), columns_(layout_.names) {
        for (const std::string& name : layout_.names) {
            const bool is_guarded = has_formula_guard(name);
            all_fields.push_back({name.substr(is_guarded ? 1 : 0), layout_.columns[all_fields.size()].has_only_words
                                                                       ? Field::Kind::text
                                                                       : Field::Kind::real});
        }
        while (all_fields.size() > 1 && all_fields.back().name.empty()) all_fields.pop_back();
        for (std::size_t i = 0; i < layout_.header_lines; ++i) lines->next();
        has_mostly_commas_ = std::ranges::count(layout_.columns, true, &CsvLayout::Column::has_decimal_comma) >
                             std::ranges::count(layout_.columns, true, &CsvLayout::Column::has_decimal_point);
    }

    void choose(const std::vector<std::size_t>& fields) override {
        for (const std::size_t field : fields) {
            const std::string& name = all_fields.at(field).name;
            if (std::ranges::count(all_fields, name, &Field::name) > 1) {
                throw InputError("{}: several columns are named '{}'. Rename all but one.",
                                 lines->place(layout_.header_lines), excerpt(name));
            }
        }
        chosen = fields;
        plain_.reset();
        find_decimal_marks(chosen);
        if (!has_decimal_point_ && !has_decimal_comma_) {
            std::vector<std::size_t> all(all_fields.size());
            std::iota(all.begin(), all.end(), 0);
            find_decimal_marks(all);
        }
        const auto is_number = [&](std::size_t field) { return csv_number(layout_.names[field]).has_value(); };
        may_have_plain_rows_ = !has_decimal_comma_ && layout_.separator != ' ' &&
                               layout_.names.size() == all_fields.size() && !std::ranges::all_of(chosen, is_number);
    }

    bool next(TableEntry& entry) override {
        if (read_plain_row()) {
            entry.clear(chosen.size());
            for (std::size_t i = 0; i < chosen.size(); ++i) entry.values[i].push_back(plain_number(i));
            return true;
        }
        if (!std::exchange(has_read_ahead_, false) && !read_row()) return false;
        entry_line = row_line_;
        entry.clear(chosen.size());
        if (!has_all_cells()) {
            const std::size_t count = row_.cells.size();
            entry.fault =
                fmt::format("{}: the row has {} cells, but the header has {}", place(), count, all_fields.size());
            if (count < all_fields.size()) {
                has_read_ahead_ = read_row();
                if (!has_read_ahead_) throw InputError("{}, and it is the last. Is the file complete?", entry.fault);
            }
            return true;
        }
        for (std::size_t i = 0; i < chosen.size(); ++i) {
            const std::string& cell = cell_of(chosen[i]);
            if (cell.empty()) continue;
            if (const std::optional<double> number = number_in(cell)) {
                entry.values[i].push_back(*number);
            } else if (entry.fault.empty()) {
                entry.fault = fmt::format("{}: '{}' in column '{}' is not a number", place(), excerpt(cell),
                                          excerpt(all_fields[chosen[i]].name));
            }
        }
        return true;
    }

    std::size_t next_block(std::size_t count, TableBlock& block) override {
        block.clear();
        std::size_t rows = 0;
        for (TableEntry entry; rows < count; ++rows) {
            if (read_plain_row()) {
                for (std::size_t i = 0; i < chosen.size(); ++i) block.columns[i].push_back(plain_number(i));
                continue;
            }
            if (!next(entry)) break;
            add_to_block(entry, rows, block);
        }
        return rows;
    }

    std::size_t skip(std::size_t count) override {
        std::size_t rows = 0;
        while (rows < count && (std::exchange(has_read_ahead_, false) || read_row())) ++rows;
        return rows;
    }

    bool has_text_of(std::size_t /*field*/) const override { return true; }

    /// In a file of decimal commas, a number gets a point. The apostrophe that Hemera's writer adds is taken off.
    std::string text_of(std::size_t field) const override {
        if (plain_line_) row_.add_line(*std::exchange(plain_line_, {}), layout_.separator);
        std::string text = !has_read_ahead_ && has_all_cells() ? cell_of(field) : "";
        if (has_formula_guard(text) && !csv_number(std::string_view(text).substr(1))) return text.substr(1);
        if (has_mostly_commas_ && number_with_decimal_comma(text)) std::ranges::replace(text, ',', '.');
        return text;
    }

  private:
    static constexpr std::size_t max_row_megabytes = 1;

    const std::string& cell_of(std::size_t field) const {
        static const std::string absent;
        const std::size_t place = columns_.place_of(field);
        return place < row_.cells.size() ? row_.cells[place] : absent;
    }

    PlainRows plain_rows() const {
        std::vector<bool> is_read(layout_.names.size());
        for (const std::size_t field : chosen) is_read[columns_.place_of(field)] = true;
        return {layout_.separator, is_read};
    }

    double plain_number(std::size_t slot) const { return plain_->number_at(columns_.place_of(chosen[slot])); }

    /// Reads the next line if it is a row that needs none of the care that next() takes. Otherwise it leaves the line.
    bool read_plain_row() {
        plain_line_.reset();
        if (has_read_ahead_ || !may_have_plain_rows_) return false;
        std::optional<std::string_view> line = lines->next();
        if (!line) return false;
        if (line->ends_with('\n')) line->remove_suffix(1);
        if (!plain_) plain_ = plain_rows();
        if (plain_->parse(*line) && std::ranges::count(layout_.titles, *line) == 0) {
            plain_line_ = line;
            entry_line = lines->number();
            return true;
        }
        lines->put_back();
        return false;
    }

    /// Only the chosen columns decide the decimal mark, so that a label such as 1.2 in another column has no say.
    void find_decimal_marks(const std::vector<std::size_t>& fields) {
        const auto any_has = [&](bool CsvLayout::Column::* mark) {
            return std::ranges::any_of(fields, [&](std::size_t field) { return layout_.columns[field].*mark; });
        };
        has_decimal_point_ = any_has(&CsvLayout::Column::has_decimal_point);
        has_decimal_comma_ = any_has(&CsvLayout::Column::has_decimal_comma);
    }

    /// Whether these cells are the header of a file that was joined to the first.
    bool take_header(const std::vector<std::string>& cells) {
        try {
            const bool is_header = columns_.take_header(cells);
            // A second header may move the columns.
            if (is_header) plain_.reset();
            return is_header;
        } catch (const InputError& error) {
            throw InputError("{}: {}", lines->place(), error.what());
        }
    }

    /// Whether the line is a comment, or repeats a title or a header that is written as a comment.
    bool take_remark(std::string_view line) {
        if (layout_.has_commented_header && line.starts_with('#')) {
            const std::size_t count = layout_.names.size();
            const std::vector<std::string> names = names_in_comment(line.substr(1), layout_.separator, count);
            if (names.size() == count && take_header(names)) return true;
        }
        return is_csv_comment(line) || std::ranges::count(layout_.titles, line) > 0;
    }

    /// Reads the next row that has data, and returns false at the end of the file.
    bool read_row() {
        plain_line_.reset();
        std::size_t size = 0;
        while (std::optional<std::string_view> line = lines->next()) {
            if (line->ends_with('\n')) line->remove_suffix(1);
            if (!row_.is_open) {
                if (line->starts_with("\xEF\xBB\xBF")) line->remove_prefix(3);  // A joined file has its own BOM.
                if (take_remark(*line)) continue;
                row_line_ = lines->number();
                size = 0;
            }
            size += line->size() + 1;
            if (size > max_row_megabytes << 20) {
                throw InputError("{}: a row may hold at most {} MB. Is a closing quote missing?",
                                 lines->place(row_line_), max_row_megabytes);
            }
            row_.add_line(*line, layout_.separator);
            if (!row_.is_open && !row_.is_empty() && !take_header(row_.cells)) return true;
        }
        if (row_.is_open)
            throw InputError("{}: a quote is never closed. Is the file complete?", lines->place(row_line_));
        return false;
    }

    /// Whether the row has a cell for each field. Further cells are allowed if they are empty.
    bool has_all_cells() const {
        const std::span cells = row_.cells;
        return cells.size() >= all_fields.size() &&
               std::ranges::all_of(cells.subspan(std::min(cells.size(), layout_.names.size())), &std::string::empty);
    }

    std::optional<double> number_in(const std::string& cell) const {
        const bool uses_commas = has_decimal_comma_ && !has_decimal_point_;
        if (const std::optional<double> number = csv_number(cell)) {
            if (uses_commas && may_group_thousands(cell, '.')) refuse_ambiguous(cell);
            return number;
        }
        if (const std::optional<bool> flag = csv_flag(cell)) return *flag ? 1 : 0;
        const std::optional<double> number = number_with_decimal_comma(cell);
        if (!number || uses_commas) return number;
        if (may_group_thousands(cell, ',')) refuse_ambiguous(cell);
        return has_decimal_point_ ? std::nullopt : number;
    }

    [[noreturn]] void refuse_ambiguous(const std::string& cell) const {
        throw InputError(
            "{}: '{}' may have a decimal mark, or one between thousands. Save the file with decimal "
            "points and no other marks.",
            place(), excerpt(cell));
    }

    CsvLayout layout_;
    CsvColumns columns_;
    bool has_decimal_point_ = false;
    bool has_decimal_comma_ = false;
    bool has_mostly_commas_ = false;
    bool may_have_plain_rows_ = false;
    std::optional<PlainRows> plain_;
    /// If the last row was plain, this is its line, until text_of() splits that into `row_`.
    mutable std::optional<std::string_view> plain_line_;
    mutable CsvRow row_;
    std::size_t row_line_ = 0;
    bool has_read_ahead_ = false;
};

}  // namespace

std::unique_ptr<TableReader> open_csv(std::unique_ptr<LineReader> lines) {
    return std::make_unique<CsvTable>(std::move(lines));
}

}  // namespace hemera
