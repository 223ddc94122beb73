// The C library's printf judges the text of numbers.
#include "io/events/number_text.hpp"

#include <array>
#include <bit>
#include <cmath>
#include <cstdio>
#include <limits>
#include <random>

#include <gtest/gtest.h>

namespace hemera {

namespace {

template <class... Values>
std::string by_printf(const char* format, Values... values) {
    std::array<char, room_for_number> text{};
    return {text.data(), static_cast<std::size_t>(std::snprintf(text.data(), text.size(), format, values...))};
}

/// Powers of two and ten with their neighbours, short fractions that give ties, and random numbers of all sizes.
std::vector<double> awkward_numbers() {
    using Limits = std::numeric_limits<double>;
    std::vector<double> numbers{0, Limits::denorm_min(), Limits::max(), Limits::infinity(), 91.188, 9.99999999996};
    for (int exponent = -70; exponent <= 70; ++exponent) {
        for (const double power : {std::pow(2, exponent), std::pow(10, exponent)})
            numbers.insert(numbers.end(), {std::nextafter(power, 0), power, std::nextafter(power, Limits::max())});
    }
    std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed): the test must repeat
    for (int i = 0; i < 20000; ++i) {
        numbers.push_back(std::ldexp(random() >> (11 + random() % 53), -static_cast<int>(random() % 24)));
        numbers.push_back(std::ldexp(random(), -static_cast<int>(random() % 140)));
        if (i % 10 == 0) numbers.push_back(std::bit_cast<double>(random()));
    }
    return numbers;
}

TEST(NumberText, DoublesAreThoseOfPrintf) {
    std::array<char, room_for_number> text{};
    for (const double size : awkward_numbers()) {
        for (const double value : {size, -size}) {
            ASSERT_EQ(std::string(text.data(), put_exact(text.data(), value)), by_printf(" %.17g", value));
            for (const int decimals : {8, 10, 16}) {
                ASSERT_EQ(std::string(text.data(), put_scientific(text.data(), value, decimals)),
                          by_printf(" %.*e", decimals, value));
            }
        }
    }
}

TEST(NumberText, ReplacedDigitsAreThoseOfPrintf) {
    std::size_t replaced = 0;
    for (const double size : awkward_numbers()) {
        for (const double earlier : {1.01 * size, -1.01 * size, 0.99 * size}) {
            if (!(size > 1e-90 && size < 1e90)) continue;
            const std::string before = by_printf(" %.8e", earlier);
            std::string text = before;
            const bool is_replaced = replace_digits(text.data(), earlier < 0 ? -size : size);
            ASSERT_EQ(text, is_replaced ? by_printf(" %.8e", earlier < 0 ? -size : size) : before);
            replaced += is_replaced ? 1 : 0;
        }
    }
    EXPECT_GT(replaced, 50000);
}

TEST(NumberText, RoundedNumbersAreThoseOfPrintfExceptAtTies) {
    std::array<char, room_for_number> text{};
    for (const double size : awkward_numbers()) {
        if (!(size > 1e-300 && size < 1e300)) continue;
        for (const auto& [value, digits] : {std::pair(size, 8), std::pair(-size, 6), std::pair(size, 2)}) {
            const auto nearby = [&](double factor) { return std::stod(by_printf("%.*e", digits - 1, value * factor)); };
            const double read = std::stod(std::string(text.data(), put_rounded(text.data(), value, digits)));
            ASSERT_TRUE(read == nearby(1 - 1e-15) || read == nearby(1 + 1e-15)) << value << " became " << read;
        }
    }
    EXPECT_EQ(std::string(text.data(), put_rounded(text.data(), -0.00123456789, 6)), " -0.00123457");
    EXPECT_EQ(std::string(text.data(), put_rounded(text.data(), 99999.99, 6)), " 1.00000e+05");
}

TEST(NumberText, IntegersAreThoseOfPrintf) {
    std::array<char, room_for_number> text{};
    std::vector<int> values{std::numeric_limits<int>::min(), std::numeric_limits<int>::max(), 1000022};
    for (int value = -1100; value <= 1100; ++value) values.push_back(value);
    for (const int value : values) {
        for (const int width : {1, 2, 3, 4})
            ASSERT_EQ(std::string(text.data(), put_integer(text.data(), value, width)),
                      by_printf(" %*d", width, value));
    }
}

}  // namespace

}  // namespace hemera
