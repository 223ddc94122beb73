#include "jobs/fit/exact_sum.hpp"

#include <cmath>

namespace hemera {

namespace {
constexpr int digit_bits = 32;
constexpr int least_exponent = -1152;
}  // namespace

ExactSum& ExactSum::operator+=(double term) {
    if (!std::isfinite(term)) not_finite_ += term;
    if (!std::isfinite(term) || term == 0) return *this;
    int place = (std::ilogb(term) - least_exponent) / digit_bits;
    for (double rest = std::ldexp(term, -least_exponent - digit_bits * place); rest != 0; --place) {
        const double whole = std::trunc(rest);
        digits_[place] += static_cast<std::int64_t>(whole);
        rest = (rest - whole) * 0x1p32;
    }
    return *this;
}

ExactSum& ExactSum::operator+=(const ExactSum& other) {
    for (std::size_t i = 0; i < digits_.size(); ++i) digits_[i] += other.digits_[i];
    not_finite_ += other.not_finite_;
    return *this;
}

/// The digits are balanced, from -2^31 to 2^31, so that a small negative sum has no high digits that must cancel.
double ExactSum::value() const {
    double sum = not_finite_;
    std::int64_t carry = 0;
    for (int exponent = least_exponent; const std::int64_t digit : digits_) {
        const auto balanced = static_cast<std::int32_t>(digit + carry);
        carry = (digit + carry - balanced) >> digit_bits;
        if (balanced != 0) sum += std::ldexp(balanced, exponent);
        exponent += digit_bits;
    }
    return sum;
}

}  // namespace hemera
