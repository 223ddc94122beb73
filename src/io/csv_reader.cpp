#include <algorithm>

#include "io/csv_layout.hpp"
#include "io/csv_syntax.hpp"
#include "io/text_table.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace hemera {

namespace {

class CsvTable : public TextTable {
  public:
    explicit CsvTable(std::unique_ptr<LineReader> source)
        : TextTable(TableFormat::csv, std::move(source)), layout_(find_csv_layout(*lines)) {
        for (const std::string& name : layout_.names) {
            const bool is_guarded = name.starts_with('\'') && looks_like_formula(std::string_view(name).substr(1));
            all_fields.push_back({name.substr(is_guarded ? 1 : 0),
                                  layout_.has_only_words[all_fields.size()] ? Field::Kind::text : Field::Kind::real});
        }
        while (all_fields.size() > 1 && all_fields.back().name.empty()) all_fields.pop_back();
        for (std::size_t i = 0; i < layout_.header_lines; ++i) lines->next();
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
    }

    bool next(TableEntry& entry) override {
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
            const std::string& cell = row_.cells[chosen[i]];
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

    std::size_t skip(std::size_t count) override {
        std::size_t rows = 0;
        while (rows < count && (std::exchange(has_read_ahead_, false) || read_row())) ++rows;
        return rows;
    }

    std::string text_of(std::size_t field) const override {
        return !has_read_ahead_ && has_all_cells() ? row_.cells[field] : "";
    }

  private:
    static constexpr std::size_t max_row_megabytes = 1;

    /// The next one that is neither empty nor a comment.
    bool read_row() {
        std::size_t size = 0;
        while (std::optional<std::string_view> line = lines->next()) {
            if (line->ends_with('\n')) line->remove_suffix(1);
            if (!row_.is_open) {
                if (is_csv_comment(*line)) continue;
                row_line_ = lines->number();
                size = 0;
            }
            size += line->size() + 1;
            if (size > max_row_megabytes << 20) {
                throw InputError("{}: a row may hold at most {} MB. Is a closing quote missing?",
                                 lines->place(row_line_), max_row_megabytes);
            }
            row_.add_line(*line, layout_.separator);
            if (!row_.is_open && !row_.is_empty()) return true;
        }
        if (row_.is_open)
            throw InputError("{}: a quote is never closed. Is the file complete?", lines->place(row_line_));
        return false;
    }

    /// Separators may trail.
    bool has_all_cells() const {
        const std::span cells = row_.cells;
        return cells.size() >= all_fields.size() &&
               std::ranges::all_of(cells.subspan(std::min(cells.size(), layout_.names.size())), &std::string::empty);
    }

    std::optional<double> number_in(const std::string& cell) const {
        const bool uses_commas = layout_.has_decimal_comma && !layout_.has_decimal_point;
        if (const std::optional<double> number = csv_number(cell)) {
            if (uses_commas && may_group_thousands(cell, '.')) refuse_ambiguous(cell);
            return number;
        }
        const std::optional<double> number = number_with_decimal_comma(cell);
        if (!number || uses_commas) return number;
        if (may_group_thousands(cell, ',')) refuse_ambiguous(cell);
        return layout_.has_decimal_point ? std::nullopt : number;
    }

    [[noreturn]] void refuse_ambiguous(const std::string& cell) const {
        throw InputError(
            "{}: '{}' may have a decimal mark, or one between thousands. Save the file with decimal "
            "points and no other marks.",
            place(), excerpt(cell));
    }

    CsvLayout layout_;
    CsvRow row_;
    std::size_t row_line_ = 0;
    bool has_read_ahead_ = false;
};

}  // namespace

std::unique_ptr<TableReader> open_csv(std::unique_ptr<LineReader> lines) {
    return std::make_unique<CsvTable>(std::move(lines));
}

}  // namespace hemera
