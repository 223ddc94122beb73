#include "physics/pdf/lhapdf_grid.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <span>
#include <utility>

#include "core/support/error.hpp"
#include "core/support/files.hpp"
#include "core/support/text.hpp"

namespace hemera {

namespace {

bool is_blank(char letter) {
    return letter == ' ' || letter == '\t';
}
bool ends_line(char letter) {
    return letter == '\n' || letter == '\r' || letter == '\0';
}
bool is_digit(char letter) {
    return letter >= '0' && letter <= '9';
}

/// The powers of ten that a double holds exactly.
constexpr std::array<double, 23> exact_powers_of_ten = [] {
    std::array<double, 23> powers{1};
    for (std::size_t i = 1; i < powers.size(); ++i) powers[i] = 10 * powers[i - 1];
    return powers;
}();

/// The length of the longest word that read_usual_number() takes, with the letter after it.
constexpr std::size_t longest_usual_number = 24;

/// Reads a word such as -1.2345678E-01, with 7 to 14 decimals, and moves `at` past it. An error set has millions of
/// these. The digits and the power of ten are both exact, so the result is correctly rounded. There is none for a word
/// of any other form.
std::optional<double> read_usual_number(const char*& at) {
    static_assert(std::endian::native == std::endian::little);
    constexpr std::uint64_t each_byte = 0x0101010101010101;
    const bool is_negative = at[0] == '-';
    const char* next = at + (is_negative ? 1 : 0);
    if (next[1] != '.') return std::nullopt;
    // The first digit takes the place of the point, which leaves eight digits in one word.
    std::uint64_t digits = 0;
    std::memcpy(&digits, next + 1, sizeof digits);
    digits = ((digits & ~std::uint64_t{0xFF}) | static_cast<unsigned char>(next[0])) ^ (each_byte * '0');
    if (((digits | (digits + each_byte * 6)) & (each_byte * 0xF0)) != 0) return std::nullopt;
    digits = (digits * 10 + (digits >> 8)) & 0x00FF00FF00FF00FF;
    digits = (digits * 100 + (digits >> 16)) & 0x0000FFFF0000FFFF;
    digits = (digits * 10000 + (digits >> 32)) & 0xFFFFFFFF;
    int decimals = 7;
    for (next += 9; decimals < 14 && is_digit(*next); ++decimals) digits = 10 * digits + (*next++ - '0');

    const bool has_exponent = (next[0] == 'E' || next[0] == 'e') && (next[1] == '+' || next[1] == '-') &&
                              is_digit(next[2]) && is_digit(next[3]) && (is_blank(next[4]) || ends_line(next[4]));
    if (!has_exponent) return std::nullopt;
    const int divisor_power = decimals + (next[1] == '-' ? 1 : -1) * (10 * (next[2] - '0') + next[3] - '0');
    if (divisor_power < 0 || divisor_power >= std::ssize(exact_powers_of_ten)) return std::nullopt;
    at = next + 4;
    const double size = static_cast<double>(static_cast<std::int64_t>(digits)) / exact_powers_of_ten[divisor_power];
    return is_negative ? -size : size;
}

void keep_bounding_knots(PdfData& data) {
    const std::vector<std::size_t> in_x = bounding_knots(data.x);
    const std::vector<std::size_t> in_q = bounding_knots(data.q_squared);
    if (in_x.size() == data.x.size() && in_q.size() == data.q_squared.size()) return;
    const std::size_t flavours = data.flavours.size();
    std::vector<double> values;
    for (const std::size_t q : in_q) {
        for (const std::size_t i : in_x) {
            const auto row = std::span(data.values).subspan((q * data.x.size() + i) * flavours, flavours);
            values.insert(values.end(), row.begin(), row.end());
        }
    }
    data.values = std::move(values);
    data.x = picked(data.x, in_x);
    data.q_squared = picked(data.q_squared, in_q);
}

}  // namespace

bool are_knots(const std::vector<double>& values) {
    return !values.empty() && values[0] > 0 && std::ranges::is_sorted(values) &&
           std::ranges::all_of(values, [](double value) { return std::isfinite(value); });
}

std::vector<std::size_t> bounding_knots(const std::vector<double>& knots) {
    std::vector<std::size_t> places;
    for (std::size_t i = 0; i < knots.size(); ++i) {
        if ((i > 0 && knots[i - 1] < knots[i]) || (i + 1 < knots.size() && knots[i] < knots[i + 1]))
            places.push_back(i);
    }
    return places;
}

std::vector<double> picked(const std::vector<double>& values, const std::vector<std::size_t>& places) {
    std::vector<double> kept;
    kept.reserve(places.size());
    for (const std::size_t place : places) kept.push_back(values[place]);
    return kept;
}

MemberFile::MemberFile(std::filesystem::path path)
    : path_(std::move(path)), text_(read_text(path_, "PDF member", 256)), rest_(text_) {
    while (!rest_.empty()) {
        const std::string_view line = take_line();
        if (trimmed(line) == "---") return;
        header_.append(line).append("\n");
    }
    throw InputError("{}: no '---' ends the header. Install the PDF set again.", path_.string());
}

void MemberFile::read_grid_into(PdfData& data) {
    do {
        read_subgrid(data);
    } while (skip_empty_lines());
    keep_bounding_knots(data);
    if (data.x.empty() || data.q_squared.empty()) fail("the grid needs two different knots in x and in Q");
}

void MemberFile::fail(std::string_view cause) const {
    throw InputError("{}:{}: {}. Install the PDF set again.", path_.string(), lines_read_, cause);
}

std::string_view MemberFile::take_line() {
    const std::string_view line(rest_.begin(), std::ranges::find_if(rest_, ends_line));
    rest_.remove_prefix(line.size());
    rest_.remove_prefix(rest_.starts_with("\r\n") ? 2 : std::min<std::size_t>(rest_.size(), 1));
    ++lines_read_;
    return line;
}

bool MemberFile::skip_empty_lines() {
    for (; !rest_.empty(); take_line()) {
        const auto* const first = std::ranges::find_if_not(rest_, is_blank);
        if (first != rest_.end() && !ends_line(*first) && *first != '#') return true;
    }
    return false;
}

void MemberFile::append_line_to(std::vector<double>& values) {
    if (!skip_empty_lines()) fail("the grid ends too early");
    // The text is a std::string, whose closing zero ends the last line.
    const char* const end = text_.data() + text_.size();
    const char* at = end - rest_.size();
    while (true) {
        while (is_blank(*at)) ++at;
        if (ends_line(*at)) break;
        std::optional<double> value = at + longest_usual_number < end ? read_usual_number(at) : std::nullopt;
        if (!value) {
            const char* const start = at;
            while (!is_blank(*at) && !ends_line(*at)) ++at;
            value = to_number({start, at});
            if (!value) {
                take_line();
                fail("expected a number, but found '" + excerpt({start, at}) + "'");
            }
        }
        values.push_back(*value);
    }
    rest_ = {at, end};
    take_line();
}

std::vector<double> MemberFile::numbers() {
    std::vector<double> values;
    append_line_to(values);
    return values;
}

void MemberFile::read_subgrid(PdfData& data) {
    const bool is_first = data.x.empty();
    const std::vector<double> x = numbers();
    if (!are_knots(x) || !(is_first || x == data.x)) fail("the x knots must rise, and be the same in every subgrid");
    const std::vector<double> scales = numbers();
    if (!are_knots(scales) || !(is_first || scales[0] * scales[0] == data.q_squared.back()))
        fail("the Q knots must rise, from where the last subgrid ended");
    std::vector<int> flavours;
    for (const double code : numbers()) {
        if (std::abs(code) > 1e8) fail("a flavour is no PDG code");
        flavours.push_back(code == 0 ? 21 : static_cast<int>(code));
    }
    if (!is_first && flavours != data.flavours) fail("the flavours differ between subgrids");
    if (x.size() * scales.size() > rest_.size() / flavours.size()) fail("the grid ends too early for these knots");

    const std::size_t start = data.values.size();
    data.values.resize(start + x.size() * scales.size() * flavours.size());
    std::vector<double> row;
    for (std::size_t i = 0; i < x.size(); ++i) {
        for (std::size_t q = 0; q < scales.size(); ++q) {
            row.clear();
            append_line_to(row);
            if (row.size() != flavours.size()) fail(fmt::format("expected {} values", flavours.size()));
            std::ranges::copy(row, &data.values[start + (q * x.size() + i) * flavours.size()]);
        }
    }
    if (skip_empty_lines() && trimmed(take_line()) != "---") fail("expected '---' after the subgrid");
    for (const double scale : scales) data.q_squared.push_back(scale * scale);
    data.x = x;
    data.flavours = std::move(flavours);
}

}  // namespace hemera
