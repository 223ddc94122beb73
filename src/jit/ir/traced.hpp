// The traced types Real, Mask and Integer, in which all physics is written. Arithmetic on them computes nothing yet. It
// records a graph (graph.hpp), which is later compiled and run for many points.
//
// The graph is simplified as it grows: constants are folded, zeros and ones vanish, and equal expressions are shared.
// The sign of a zero is not kept. C++ cannot branch on a traced value, so use select(). Both of its sides are always
// computed, and so both must be valid. Outside trace() every Real is a constant, and the same code computes plain
// numbers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

#include "jit/ir/kernel.hpp"

namespace hemera::jit {

/// A real number that differs from point to point, or a constant that is known while tracing.
class Real {
  public:
    Real(double constant = 0) : constant_(constant) {}  // NOLINT(google-explicit-constructor): formulas mix in numbers

    static Real from_ref(Ref ref) {
        Real value;
        value.ref_ = ref;
        return value;
    }

    bool is_constant() const { return ref_ == no_node; }
    /// Whether this is a constant with that value.
    bool is(double number) const { return is_constant() && constant_ == number; }
    double constant() const { return constant_; }
    /// Returns the reference to the value's node. For a constant, this adds the node to the graph.
    Ref ref() const;

    Real operator-() const { return is_constant() ? Real(0.0 - constant_) : from_ref(ref_ ^ 1U); }

  private:
    static constexpr Ref no_node = ~Ref{0};
    double constant_;
    Ref ref_ = no_node;
};

/// A condition that is true or false for each point.
class Mask {
  public:
    explicit Mask(bool constant) : value_(constant ? 1 : 0) {}
    explicit Mask(Real value) : value_(value) {}

    bool is(bool constant) const { return value_.is(constant ? 1 : 0); }
    bool is_constant() const { return value_.is_constant(); }
    Ref ref() const { return value_.ref(); }

  private:
    Real value_;
};

/// An unsigned 64-bit integer for each point.
struct Integer {
    Ref ref;
};

Real operator+(Real a, Real b);
Real operator*(Real a, Real b);
Real operator/(Real a, Real b);
inline Real operator-(Real a, Real b) {
    return a + -b;
}
inline Real& operator+=(Real& a, Real b) {
    return a = a + b;
}
inline Real& operator-=(Real& a, Real b) {
    return a = a - b;
}
inline Real& operator*=(Real& a, Real b) {
    return a = a * b;
}

inline Real square(Real x) {
    return x * x;
}
Real sqrt(Real x);
Real abs(Real x);
Real floor(Real x);
Real exp(Real x);
Real log(Real x);
Real sin(Real x);
Real cos(Real x);
Real tan(Real x);
Real atan(Real x);
Real atan2(Real y, Real x);
Real pow(Real base, Real exponent);
/// If either argument is NaN, min() and max() return b.
Real min(Real a, Real b);
Real max(Real a, Real b);
inline Real clamp(Real x, Real low, Real high) {
    return min(max(x, low), high);
}

Mask operator<(Real a, Real b);
Mask operator<=(Real a, Real b);
inline Mask operator>(Real a, Real b) {
    return b < a;
}
inline Mask operator>=(Real a, Real b) {
    return b <= a;
}
Mask equal(Real a, Real b);
Mask operator&&(Mask a, Mask b);
Mask operator||(Mask a, Mask b);
Mask operator!(Mask a);
Real select(Mask condition, Real if_true, Real if_false);

Integer integer(std::uint64_t constant);
/// These two conversions hold only for whole numbers in [0, 2^52).
Integer to_integer(Real x);
Real to_real(Integer x);
Integer operator+(Integer a, Integer b);
Integer operator&(Integer a, Integer b);
Integer operator^(Integer a, Integer b);
Integer operator>>(Integer a, unsigned bits);
/// Returns the 64-bit product of the low 32 bits of a and of b.
Integer wide_multiply(Integer a, Integer b);
Mask operator<(Integer a, Integer b);
Mask equal(Integer a, Integer b);
Integer select(Mask condition, Integer if_true, Integer if_false);

/// Returns table[index + offset]. The index must be valid for every point, even where a select() discards the result.
Real gather(const Table& table, Integer index, std::size_t offset = 0);

/// Does what gather() does with a single vector load. The index must rise by 1 from point to point within each group of
/// 8 points.
Real stream(const Table& table, Integer index, std::size_t offset);
/// Does what gather() does by loading a single number. All points of a launch must find the same one.
Real broadcast(const Table& table, Integer index, std::size_t offset);
/// Does what gather() does, for an index that is a whole number held as a Real. It also works outside trace().
Real look_up(const Table& table, Real index, std::size_t offset = 0);
/// Searches `count` ascending values that start at table[first]. Returns the position, counted from `first`, of the
/// last one that is not above x, or 0 if all are above x.
Real interval_of(const Table& table, Real first, std::size_t count, Real x);

/// Returns one of the numbers that are passed with each launch. The index must be below `most_arguments`.
Real argument(std::size_t index);
/// Returns a number that is the same for all points but stays out of the compiled code, so that changing it compiles
/// nothing. A value of zero becomes a constant, and is folded.
Real parameter(double value);

/// Runs `body` and returns the kernel that it has recorded. If that kernel has at most `inline_limit` operations for a
/// point, the body is run a second time with its subroutines expanded in place.
Kernel trace(const std::function<void()>& body, std::size_t inline_limit = 0);

}  // namespace hemera::jit

namespace hemera {
using jit::Integer;
using jit::Mask;
using jit::parameter;
using jit::Real;
}  // namespace hemera
