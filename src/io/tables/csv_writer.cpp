#include "io/tables/csv_writer.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>

#include <fmt/format.h>

#include "core/support/files.hpp"
#include "core/support/text.hpp"
#include "io/streams/gzip.hpp"
#include "io/tables/csv_syntax.hpp"
#include "io/tables/table_record.hpp"

namespace hemera {

namespace {

class CsvWriter : public TableWriter {
  public:
    CsvWriter(const std::filesystem::path& path, std::vector<Field> fields)
        : path_(path), file_(path), fields_(std::move(fields)), is_gzipped_(has_gzip_name(path)) {
        for (std::size_t i = 0; i < fields_.size(); ++i) {
            if (i > 0) text_ += ',';
            const std::string& name = fields_[i].name;
            add_text(name, name.empty() || csv_number(name) || csv_flag(name) || name.starts_with("sep=") ||
                               name.starts_with("HepMC::"));
        }
        text_ += '\n';
    }

    void write(const std::vector<Cell>& row) override {
        check_row(fields_, row);
        // A quote keeps a row without numbers from being taken for an empty one, or for a title.
        const bool has_number =
            std::ranges::any_of(row, [](const Cell& cell) { return std::holds_alternative<double>(cell); });
        for (std::size_t i = 0; i < row.size(); ++i) {
            if (i > 0) text_ += ',';
            if (const double* number = std::get_if<double>(&row[i])) {
                add_number(*number, fields_[i].kind);
            } else {
                const std::string* text = std::get_if<std::string>(&row[i]);
                add_text(text != nullptr ? std::string_view(*text) : "", i == 0 && !has_number);
            }
        }
        text_ += '\n';
        if (text_.size() >= block_bytes) flush();
    }

    void store_record(const std::string& record) override {
        if (record.empty() || is_stream(path_)) return;
        require_free_record_path(path_);
        record_ = record;
    }

    void finish() override {
        if (!text_.empty()) flush();
        file_.commit();
        if (record_.empty()) return;
        PendingFile beside(record_path_of(path_));
        beside.write(sealed(record_, fingerprint_of(path_)));
        beside.commit();
    }

  private:
    static constexpr std::size_t block_bytes = 1 << 18;

    void add_number(double number, Field::Kind kind) {
        // Below this size, both kinds print a whole number as an integer does, which is the quickest to format.
        constexpr double plain_integers = 1e15;
        if (std::abs(number) < plain_integers && number == std::floor(number) && !std::signbit(number)) {
            const fmt::format_int digits(static_cast<std::int64_t>(number));
            text_.append(digits.data(), digits.size());
        } else if (kind == Field::Kind::whole) {
            fmt::format_to(std::back_inserter(text_), "{:.0f}", number + 0.0);
        } else {
            fmt::memory_buffer digits;
            fmt::format_to(fmt::appender(digits), "{}", number);
            text_.append(digits.data(), digits.size());
        }
    }

    void add_text(std::string_view text, bool must_quote) {
        const auto is_plain = [](char letter) { return (letter >= 'a' && letter <= 'z') || letter == '_'; };
        if (!must_quote && std::ranges::all_of(text, is_plain)) {
            text_ += text;
            return;
        }
        const bool is_quoted =
            must_quote || text != trimmed(text) || text.find_first_of(",;\t\r\n\"#<{[") != std::string_view::npos;
        if (is_quoted) text_ += '"';
        if (looks_like_formula(text) && !csv_number(text)) text_ += '\'';
        for (const char letter : text) text_.append(letter == '"' ? 2 : 1, letter == '\0' ? ' ' : letter);
        if (is_quoted) text_ += '"';
    }

    void flush() {
        file_.write(is_gzipped_ ? gzip_member(text_) : text_);
        text_.clear();
    }

    std::filesystem::path path_;
    PendingFile file_;
    std::vector<Field> fields_;
    bool is_gzipped_;
    std::string text_;
    std::string record_;
};

}  // namespace

std::unique_ptr<TableWriter> create_csv(const std::filesystem::path& path, const std::vector<Field>& fields) {
    return std::make_unique<CsvWriter>(path, fields);
}

}  // namespace hemera
