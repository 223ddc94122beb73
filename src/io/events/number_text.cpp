#include "io/events/number_text.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <optional>

#include <fmt/format.h>

#include "core/support/contracts.hpp"

namespace hemera {

namespace {

constexpr int exact_digits = 17;

template <std::uint64_t base, std::size_t count>
constexpr std::array<std::uint64_t, count> powers_of = [] {
    std::array<std::uint64_t, count> powers{1};
    for (std::size_t i = 1; i < count; ++i) powers[i] = base * powers[i - 1];
    return powers;
}();
constexpr const auto& powers_of_five = powers_of<5, 28>;
constexpr const auto& powers_of_ten = powers_of<10, exact_digits + 1>;

/// A number's significant digits, and the power of ten of the first of them.
struct Decimal {
    std::uint64_t digits;
    int exponent;
};

/// Rounds |value| to `count` digits, with ties to even. A double is m 2^e, so that 10^k times it is m 5^k 2^(e + k),
/// which 128 bits hold exactly. There is no result if k or e + k is out of range, or if rounding adds a digit.
inline std::optional<Decimal> rounded(double value, int count) {
    using Wide = unsigned __int128;
    constexpr int fraction_bits = 52;
    constexpr std::uint64_t leading_one = std::uint64_t{1} << fraction_bits;
    const auto bits = std::bit_cast<std::uint64_t>(std::abs(value));
    const int binary_exponent = static_cast<int>(bits >> fraction_bits) - 1023;
    // The factor is log10(2). The decimal exponent is this estimate or one more.
    const int least_exponent = (binary_exponent * 78913) >> 18;
    const int k = count - 1 - least_exponent;
    const int shift = fraction_bits - binary_exponent - k;
    if (k < 1 || k >= std::ssize(powers_of_five) || shift < 1) return std::nullopt;

    const Wide mantissa = (bits & (leading_one - 1)) | leading_one;
    const int excess = static_cast<std::uint64_t>((mantissa * powers_of_five[k]) >> shift) >= powers_of_ten[count];
    const Wide scaled = mantissa * powers_of_five[k - excess];
    const auto halves = static_cast<std::uint64_t>(scaled >> (shift + excess - 1));
    const std::uint64_t is_inexact = std::countr_zero(bits | leading_one) < shift + excess - 1;
    const std::uint64_t digits = halves / 2 + (halves & (is_inexact | halves / 2) & 1);
    if (digits == powers_of_ten[count]) return std::nullopt;
    return Decimal{digits, least_exponent + excess};
}

void put_two_digits(char* at, std::uint64_t digits) {
    at[0] = static_cast<char>('0' + digits / 10);
    at[1] = static_cast<char>('0' + digits % 10);
}

/// Splits the digits into halves, quarters and eighths, which lie side by side in one word. Each product and shift
/// divides all parts at once, by 100 and then by 10.
inline std::uint64_t eight_letters(std::uint64_t digits) {
    static_assert(std::endian::native == std::endian::little);
    const std::uint64_t halves = (digits / 10000) | (digits % 10000 << 32);
    const std::uint64_t hundreds = (halves * 10486 >> 20) & 0x0000007F0000007F;
    const std::uint64_t quarters = hundreds | ((halves - 100 * hundreds) << 16);
    const std::uint64_t tens = (quarters * 103 >> 10) & 0x000F000F000F000F;
    return tens | ((quarters - 10 * tens) << 8) | 0x3030303030303030;
}

inline void put_letters(char* at, std::uint64_t letters) {
    std::memcpy(at, &letters, sizeof letters);
}

inline void put_eight_digits(char* at, std::uint64_t digits) {
    put_letters(at, eight_letters(digits));
}

/// Writes 18 digits, with leading zeros.
inline void put_digits(char* at, std::uint64_t digits) {
    put_two_digits(at, digits / powers_of_ten[16]);
    put_eight_digits(at + 2, digits % powers_of_ten[16] / powers_of_ten[8]);
    put_eight_digits(at + 10, digits % powers_of_ten[8]);
}

char* put_space_and_sign(char* at, double value) {
    at[0] = ' ';
    at[1] = '-';
    return at + 1 + static_cast<int>(std::signbit(value));
}

char* put_by_library(char* at, double value, std::chars_format format, int precision) {
    *at = ' ';
    return std::to_chars(at + 1, at + room_for_number, value, format, precision).ptr;
}

}  // namespace

char* put_exact(char* at, double value) {
    constexpr int least_exponent_without_e = -4;
    if (value == 0) return std::fill_n(put_space_and_sign(at, value), 1, '0');
    const std::optional<Decimal> decimal = rounded(value, exact_digits);
    if (!decimal || decimal->exponent < least_exponent_without_e)
        return put_by_library(at, value, std::chars_format::general, exact_digits);
    at = put_space_and_sign(at, value);
    const int whole_digits = decimal->exponent + 1;
    if (whole_digits > 0) {
        // Moving the whole part up by one digit leaves a zero in the place of the point.
        const auto whole_part = static_cast<std::uint64_t>(static_cast<std::int64_t>(std::abs(value)));
        put_digits(at, decimal->digits + 9 * whole_part * powers_of_ten[exact_digits - whole_digits]);
        at[whole_digits] = '.';
    } else {
        std::ranges::copy("0000", at);
        put_digits(at + 1 - whole_digits, decimal->digits);
        at[1] = '.';
        at += 1 - whole_digits;
    }
    at += exact_digits + 1;
    while (at[-1] == '0') --at;
    return at[-1] == '.' ? at - 1 : at;
}

char* put_scientific(char* at, double value, int decimals) {
    HEMERA_EXPECT(decimals >= 8 && decimals < exact_digits);
    const std::optional<Decimal> decimal = rounded(value, decimals + 1);
    if (!decimal) return put_by_library(at, value, std::chars_format::scientific, decimals);
    at = put_space_and_sign(at, value);
    put_digits(at, decimal->digits * powers_of_ten[exact_digits - 1 - decimals]);
    at[0] = at[1];
    at[1] = '.';
    at += 2 + decimals;
    at[0] = 'e';
    at[1] = decimal->exponent < 0 ? '-' : '+';
    put_two_digits(at + 2, std::abs(decimal->exponent));
    return at + 4;
}

/// One product with an exact power of ten is off by under 1e-6 of the last digit, which matters only near a tie.
bool replace_digits(char* number, double value) {
    static constexpr auto factors = [] {
        std::array<double, 23> exact{1};
        for (std::size_t i = 1; i < exact.size(); ++i) exact[i] = 10 * exact[i - 1];
        return exact;
    }();
    static constexpr auto four_digits = [] {
        std::array<std::uint32_t, 10000> letters{};
        for (std::uint32_t i = 0; i < letters.size(); ++i)
            letters[i] = 0x30303030 | i / 1000 | (i / 100 % 10) << 8 | (i / 10 % 10) << 16 | (i % 10) << 24;
        return letters;
    }();
    const bool is_negative = number[1] == '-';
    char* const at = number + (is_negative ? 2 : 1);
    const int power = 8 + (at[11] == '-' ? 1 : -1) * (10 * (at[12] - '0') + at[13] - '0');
    if (power < 0 || power >= std::ssize(factors)) return false;
    const double scaled = (is_negative ? -value : value) * factors[power];
    if (!(scaled > 1e8 && scaled < 1e9 - 1)) return false;
    const auto digits = static_cast<std::uint32_t>(scaled + 0.5);  // NOLINT(bugprone-incorrect-roundings): positive
    if (std::abs(scaled - digits) > 0.49999) return false;
    at[0] = static_cast<char>('0' + digits / 100'000'000);
    std::memcpy(at + 2, &four_digits[digits / 10000 % 10000], 4);
    std::memcpy(at + 6, &four_digits[digits % 10000], 4);
    return true;
}

char* put_rounded(char* at, double value, int digits) {
    HEMERA_EXPECT(digits >= 2 && digits <= 8);
    constexpr int reach = 22;
    static constexpr auto tens = [] {
        std::array<double, 2 * reach + 1> powers{};
        double power = 1;
        for (int i = 0; i <= reach; ++i, power *= 10) {
            powers[reach + i] = power;
            powers[reach - i] = 1 / power;
        }
        return powers;
    }();
    const double size = std::abs(value);
    if (!(size > 1e-14 && size < 1e14)) {
        if (value == 0) return put_integer(at, 0);
        return put_by_library(at, value, std::chars_format::scientific, digits - 1);
    }
    int exponent = ((static_cast<int>(std::bit_cast<std::uint64_t>(size) >> 52) - 1023) * 78913) >> 18;
    exponent += static_cast<int>(size >= tens[reach + exponent + 1]);
    // Doubling leaves no sum that a compiler could fuse with the product.
    auto number =
        static_cast<std::uint64_t>(static_cast<std::int64_t>(2 * size * tens[reach + digits - 1 - exponent]) + 1) / 2;
    if (number == powers_of_ten[digits]) {
        number /= 10;
        ++exponent;
    }
    const std::uint64_t letters = eight_letters(static_cast<std::uint32_t>(number * powers_of_ten[8 - digits]));
    at = put_space_and_sign(at, value);
    if (exponent < 0 && exponent >= -3) {
        std::ranges::copy("0.00", at);
        put_letters(at + 1 - exponent, letters);
        return at + 1 - exponent + digits;
    }
    const bool is_plain = exponent >= 0 && exponent < digits - 1;
    const int whole_digits = is_plain ? exponent + 1 : 1;
    put_letters(at, letters);
    at[whole_digits] = '.';
    put_letters(at + whole_digits + 1, letters >> 8 * whole_digits);
    at += digits + 1;
    if (is_plain) return at;
    at[0] = 'e';
    at[1] = exponent < 0 ? '-' : '+';
    put_two_digits(at + 2, std::abs(exponent));
    return at + 4;
}

char* put_integer(char* at, int value, int width) {
    HEMERA_EXPECT(width >= 1 && width <= 4);
    constexpr int least = -99;
    constexpr int greatest = 999;
    struct Padded {
        std::array<char, 7> letters;
        std::int8_t length;
    };
    static const auto table = [] {
        std::array<Padded, greatest - least + 1> padded{};
        for (int i = least; i <= greatest; ++i) {
            fmt::format_to(padded[i - least].letters.data(), "{:4}", i);
            padded[i - least].length = static_cast<std::int8_t>(fmt::formatted_size("{}", i));
        }
        return padded;
    }();
    if (value < least || value > greatest) return fmt::format_to(at, " {:{}}", value, width);
    const Padded& padded = table[value - least];
    const int length = std::max<int>(width, padded.length);
    *at = ' ';
    std::memcpy(at + 1, &padded.letters[4 - length], 4);
    return at + 1 + length;
}

}  // namespace hemera
