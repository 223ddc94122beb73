#include "io/tables/csv_syntax.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "core/support/text.hpp"

namespace hemera {

namespace {

/// Moves `line` behind the closing quote, and says whether there is one.
bool take_quoted(std::string_view& line, std::string& cell) {
    for (std::size_t quote = 0; (quote = line.find('"')) != std::string_view::npos; line.remove_prefix(1)) {
        cell += line.substr(0, quote);
        line.remove_prefix(quote + 1);
        if (!line.starts_with('"')) return true;
        cell += '"';
    }
    cell.append(line).push_back('\n');
    return false;
}

/// Reads the finite number at the start of a text, and returns where it ends, or null. Most are short whole numbers.
const char* take_plain_number(const char* start, const char* end, double& number) {
    constexpr std::ptrdiff_t most_exact_digits = 15;
    const bool is_negative = start != end && *start == '-';
    const char* const first_digit = start + (is_negative ? 1 : 0);
    const char* at = first_digit;
    std::int64_t whole = 0;
    for (; at != end && *at >= '0' && *at <= '9' && at - first_digit < most_exact_digits; ++at)
        whole = 10 * whole + (*at - '0');
    if (at != first_digit && (at == end || *at == ',')) {
        number = std::copysign(static_cast<double>(whole), is_negative ? -1.0 : 1.0);
        return at;
    }
    const auto [after, error] = std::from_chars(start, end, number);
    return error == std::errc{} && std::isfinite(number) ? after : nullptr;
}

}  // namespace

void CsvRow::add_line(std::string_view line, char separator) {
    if (!is_open) {
        cells.clear();
        has_quotes = false;
    }
    const bool is_aligned = separator == ' ';
    const std::string_view blanks = is_aligned ? " \t" : " ";
    while (true) {
        if (!is_open) {
            cells.emplace_back();
            line.remove_prefix(std::min(line.find_first_not_of(blanks), line.size()));
            is_open = line.starts_with('"');
            has_quotes = has_quotes || is_open;
            if (is_open) line.remove_prefix(1);
        }
        if (is_open && !take_quoted(line, cells.back())) return;
        is_open = false;
        const std::size_t end = is_aligned ? line.find_first_of(blanks) : line.find(separator);
        cells.back() += trimmed(line.substr(0, end));
        if (end == std::string_view::npos || (is_aligned && trimmed(line.substr(end)).empty())) return;
        line.remove_prefix(end + 1);
    }
}

bool CsvRow::is_empty() const {
    return !has_quotes && std::ranges::all_of(cells, &std::string::empty);
}

PlainRows::PlainRows(char separator, const std::vector<bool>& is_read) : separator_(separator) {
    for (const bool is_number : is_read) numbers_.push_back(is_number ? std::optional(0.0) : std::nullopt);
}

bool PlainRows::parse(std::string_view line) {
    if (line.empty() || line[0] == '#') return false;
    const char* at = &line.front();
    const char* const end = at + line.size();
    for (std::optional<double>& number : numbers_) {
        at = number ? take_plain_number(at, end, *number)
                    : std::find_if(at, end, [&](char letter) { return letter == separator_ || letter == '"'; });
        if (at == end) return &number == &numbers_.back();
        if (at == nullptr || *at != separator_) return false;
        ++at;
    }
    return false;
}

std::optional<double> csv_number(std::string_view cell) {
    cell = trimmed(cell);
    if (const std::optional<double> finite = to_number(cell)) return finite;
    if (cell.starts_with('+') && !cell.starts_with("+-")) cell.remove_prefix(1);
    double value = 0;
    const auto [end, error] = std::from_chars(cell.data(), cell.data() + cell.size(), value);
    return error == std::errc{} && end == cell.data() + cell.size() ? std::optional(value) : std::nullopt;
}

std::optional<double> number_with_decimal_comma(std::string_view cell) {
    const std::size_t comma = cell.find(',');
    if (comma == std::string_view::npos) return std::nullopt;
    return csv_number(std::string(cell).replace(comma, 1, "."));
}

std::optional<bool> csv_flag(std::string_view cell) {
    if (cell == "True" || cell == "TRUE" || cell == "true") return true;
    if (cell == "False" || cell == "FALSE" || cell == "false") return false;
    return std::nullopt;
}

bool may_group_thousands(std::string_view number, char mark) {
    number = trimmed(number);
    if (number.starts_with('-') || number.starts_with('+')) number.remove_prefix(1);
    const std::size_t at = number.find(mark);
    return at >= 1 && at <= 3 && number.size() == at + 4 && number[0] != '0' &&
           number.find_first_not_of("0123456789", at + 1) == std::string_view::npos;
}

bool looks_like_formula(std::string_view text) {
    return text.starts_with('\t') || text.starts_with('\r') || trimmed(text).find_first_of("=+-@") == 0;
}

}  // namespace hemera
