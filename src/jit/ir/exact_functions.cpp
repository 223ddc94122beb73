#include "jit/ir/exact_functions.hpp"

#include <array>
#include <cmath>
#include <numbers>
#include <ranges>

namespace hemera::jit {

namespace {

/// Returns 1 + y/3 + y^2/5 + ..., which is atanh(x)/x for y = x^2 and atan(x)/x for y = -x^2. It needs |x| < 0.2.
Real odd_series(Real y) {
    std::array<double, 11> coefficients{};
    for (std::size_t k = 0; k < coefficients.size(); ++k) coefficients[k] = 1 / static_cast<double>(2 * k + 1);
    return polynomial(coefficients, y);
}

}  // namespace

Real polynomial(std::span<const double> coefficients, Real x) {
    Real value = 0;
    for (const double coefficient : coefficients | std::views::reverse) value = value * x + coefficient;
    return value;
}

Real exact_log(Real x) {
    constexpr int widest_step = 64;
    // Powers of two bring the argument into [sqrt(1/2), sqrt(2)) without rounding it.
    Real mantissa = x * std::ldexp(1, widest_step - 1);
    Real exponent = 1 - widest_step;
    for (int step = widest_step; step > 0; step /= 2) {
        const Mask is_above = mantissa >= std::ldexp(std::numbers::sqrt2, step - 1);
        mantissa *= select(is_above, std::ldexp(1, -step), 1);
        exponent += select(is_above, step, 0);
    }
    const Real ratio = (mantissa - 1) / (mantissa + 1);
    return 2 * ratio * odd_series(square(ratio)) + exponent * std::numbers::ln2;
}

Real exact_atan2(Real y, Real x) {
    using std::numbers::pi;
    constexpr double tan_of_eighth = std::numbers::sqrt2 - 1;
    const Real small = min(abs(x), abs(y));
    const Real great = max(abs(x), abs(y));
    // The angle in the first octant is measured from the nearest of 0, pi/8 and pi/4.
    const Mask is_past_first = small > 0.1989 * great;
    const Mask is_past_second = small > 0.6682 * great;
    const Real base = select(is_past_second, pi / 4, select(is_past_first, pi / 8, 0));
    const Real base_tangent = select(is_past_second, 1, select(is_past_first, tan_of_eighth, 0));
    const Real tangent = (small - base_tangent * great) / select(equal(great, 0), 1, great + base_tangent * small);
    Real angle = base + tangent * odd_series(-square(tangent));
    angle = select(abs(y) > abs(x), pi / 2 - angle, angle);
    angle = select(x < 0, pi - angle, angle);
    return select(y < 0, -angle, angle);
}

Real exact_asinh(Real x) {
    const Real size = exact_log(abs(x) + sqrt(1 + square(x)));
    return select(x < 0, -size, size);
}

}  // namespace hemera::jit
