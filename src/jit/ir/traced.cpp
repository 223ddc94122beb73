#include "jit/ir/traced.hpp"

#include <bit>
#include <cmath>
#include <stdexcept>
#include <utility>

#include "jit/ir/linker.hpp"
#include "jit/ir/recording.hpp"

namespace hemera::jit {

namespace {

Graph& graph() {
    return *Recording::current().graph;
}

/// Returns the main graph, and throws inside a subroutine. Columns and parameters may reach a subroutine only as its
/// arguments.
Graph& main_graph() {
    Recording& recording = Recording::current();
    if (recording.graph != &recording.main) throw std::logic_error("a subroutine reaches past its inputs");
    return recording.main;
}

Real real_node(Op op, Ref a, Ref b = 0, Ref c = 0) {
    return Real::from_ref(graph().intern({op, Type::real, a, b, c}));
}
Mask mask_node(Op op, Ref a, Ref b = 0) {
    return Mask(Real::from_ref(graph().intern({op, Type::mask, a, b})));
}
Integer integer_node(Op op, Ref a, Ref b = 0) {
    return {graph().intern({op, Type::integer, a, b})};
}

Real with_sign(Real value, Ref sign) {
    return sign != 0 ? -value : value;
}

Real apply(Op op, Real x) {
    return x.is_constant() ? Real(evaluate(op, x.constant())) : real_node(op, x.ref());
}

// The operands get their nodes in a fixed order. C++ leaves the order of a function's arguments open, and kernels must
// not depend on the compiler that has built Hemera.
std::pair<Ref, Ref> refs(Real a, Real b) {
    return {a.ref(), b.ref()};
}

Real apply(Op op, Real a, Real b) {
    if (a.is_constant() && b.is_constant()) return evaluate(op, a.constant(), b.constant());
    const auto [first, second] = refs(a, b);
    return real_node(op, first, second);
}

Mask compare(Op op, Real a, Real b) {
    if (a.is_constant() && b.is_constant()) return Mask(evaluate(op, a.constant(), b.constant()) != 0);
    const auto [first, second] = refs(a, b);
    return mask_node(op, first, second);
}

std::uint32_t narrow(std::size_t index) {
    return static_cast<std::uint32_t>(index);
}

// The next three functions are kept out of their operators, so that the host's arithmetic on constants stays short.
[[gnu::noinline]] Real traced_sum(Real a, Real b) {
    if (a.is(0)) return b;
    if (b.is(0)) return a;
    auto [first, second] = refs(a, b);
    // The operands are sorted and the sign of the first is taken out, so that a + b, b + a and -a - b share one node.
    if (first == (second ^ 1U)) return 0;
    if (second < first) std::swap(first, second);
    return with_sign(real_node(Op::add, unsigned_ref(first), second ^ sign_of(first)), sign_of(first));
}

[[gnu::noinline]] Real traced_product(Real a, Real b) {
    if (b.is_constant()) std::swap(a, b);
    if (a.is(0)) return 0;
    if (a.is(1)) return b;
    if (a.is(-1)) return -b;
    auto [first, second] = refs(a, b);
    if (second < first) std::swap(first, second);
    return with_sign(real_node(Op::multiply, unsigned_ref(first), unsigned_ref(second)), sign_of(first ^ second));
}

[[gnu::noinline]] Real traced_quotient(Real a, Real b) {
    if (a.is(0)) return 0;
    // Only a power of two has an exact reciprocal.
    if (int exponent = 0; b.is_constant() && std::abs(std::frexp(b.constant(), &exponent)) == 0.5) {
        return a * (1 / b.constant());
    }
    const auto [first, second] = refs(a, b);
    return with_sign(real_node(Op::divide, unsigned_ref(first), unsigned_ref(second)), sign_of(first ^ second));
}

}  // namespace

Ref Real::ref() const {
    if (!is_constant()) return ref_;
    const Ref magnitude = graph().intern(Node::constant(Type::real, std::bit_cast<std::uint64_t>(std::abs(constant_))));
    return magnitude ^ (constant_ < 0 ? 1U : 0U);
}

Real operator+(Real a, Real b) {
    return a.is_constant() && b.is_constant() ? a.constant() + b.constant() : traced_sum(a, b);
}

Real operator*(Real a, Real b) {
    return a.is_constant() && b.is_constant() ? a.constant() * b.constant() : traced_product(a, b);
}

Real operator/(Real a, Real b) {
    return a.is_constant() && b.is_constant() ? a.constant() / b.constant() : traced_quotient(a, b);
}

Real sqrt(Real x) {
    return apply(Op::sqrt, x);
}
Real abs(Real x) {
    return apply(Op::abs, x);
}
Real floor(Real x) {
    return apply(Op::floor, x);
}
Real exp(Real x) {
    return apply(Op::exp, x);
}
Real log(Real x) {
    return apply(Op::log, x);
}
Real sin(Real x) {
    return apply(Op::sin, x);
}
Real cos(Real x) {
    return apply(Op::cos, x);
}
Real tan(Real x) {
    return apply(Op::tan, x);
}
Real atan(Real x) {
    return apply(Op::atan, x);
}
Real atan2(Real y, Real x) {
    return apply(Op::atan2, y, x);
}
Real min(Real a, Real b) {
    return apply(Op::min, a, b);
}
Real max(Real a, Real b) {
    return apply(Op::max, a, b);
}

Real pow(Real base, Real exponent) {
    if (exponent.is(0.5)) return sqrt(base);
    const double power = exponent.constant();
    if (!exponent.is_constant() || power != std::floor(power) || std::abs(power) > 64) {
        return apply(Op::pow, base, exponent);
    }
    // A small whole power is computed by repeated squaring.
    Real result = 1;
    for (auto bits = static_cast<unsigned>(std::abs(power)); bits != 0; bits >>= 1, base = square(base)) {
        if ((bits & 1U) != 0) result *= base;
    }
    return power < 0 ? 1 / result : result;
}

Mask operator<(Real a, Real b) {
    return compare(Op::less, a, b);
}
Mask operator<=(Real a, Real b) {
    return compare(Op::less_equal, a, b);
}
Mask equal(Real a, Real b) {
    return compare(Op::equal, a, b);
}

Mask operator&&(Mask a, Mask b) {
    if (a.is(true) || b.is(false)) return b;
    if (b.is(true) || a.is(false)) return a;
    return mask_node(Op::logical_and, a.ref(), b.ref());
}

Mask operator||(Mask a, Mask b) {
    if (a.is(false) || b.is(true)) return b;
    if (b.is(false) || a.is(true)) return a;
    return mask_node(Op::logical_or, a.ref(), b.ref());
}

Mask operator!(Mask a) {
    return a.is_constant() ? Mask(a.is(false)) : mask_node(Op::logical_not, a.ref());
}

Real select(Mask condition, Real if_true, Real if_false) {
    if (condition.is_constant()) return condition.is(true) ? if_true : if_false;
    if (if_true.is_constant() && if_false.is(if_true.constant())) return if_true;
    const auto [first, second] = refs(if_true, if_false);
    return first == second ? if_true : real_node(Op::select, condition.ref(), first, second);
}

Integer integer(std::uint64_t constant) {
    return {graph().intern(Node::constant(Type::integer, constant))};
}
Integer to_integer(Real x) {
    return integer_node(Op::to_integer, x.ref());
}
Real to_real(Integer x) {
    return real_node(Op::to_real, x.ref);
}
Integer operator+(Integer a, Integer b) {
    return integer_node(Op::integer_add, a.ref, b.ref);
}
Integer operator&(Integer a, Integer b) {
    return integer_node(Op::bit_and, a.ref, b.ref);
}
Integer operator^(Integer a, Integer b) {
    return integer_node(Op::bit_xor, a.ref, b.ref);
}
Integer operator>>(Integer a, unsigned bits) {
    HEMERA_EXPECT(bits < 64);
    return integer_node(Op::shift_right, a.ref, bits);
}
Integer wide_multiply(Integer a, Integer b) {
    return integer_node(Op::wide_multiply, a.ref, b.ref);
}
Mask operator<(Integer a, Integer b) {
    return mask_node(Op::integer_less, a.ref, b.ref);
}
Mask equal(Integer a, Integer b) {
    return mask_node(Op::integer_equal, a.ref, b.ref);
}
Integer select(Mask condition, Integer if_true, Integer if_false) {
    if (condition.is_constant()) return condition.is(true) ? if_true : if_false;
    return {graph().intern({Op::select, Type::integer, condition.ref(), if_true.ref, if_false.ref})};
}

Real gather(const Table& table, Integer index, std::size_t offset) {
    return real_node(Op::gather, index.ref, Recording::current().add_table(table), narrow(offset));
}

Real stream(const Table& table, Integer index, std::size_t offset) {
    return real_node(Op::stream, index.ref, Recording::current().add_table(table), narrow(offset));
}

Real broadcast(const Table& table, Integer index, std::size_t offset) {
    return real_node(Op::broadcast, index.ref, Recording::current().add_table(table), narrow(offset));
}

Real look_up(const Table& table, Real index, std::size_t offset) {
    if (Recording::is_active()) return gather(table, to_integer(index), offset);
    return table->at(static_cast<std::size_t>(index.constant()) + offset);
}

Real interval_of(const Table& table, Real first, std::size_t count, Real x) {
    Real found = 0;
    for (std::size_t step = std::bit_floor(count); step > 0; step /= 2) {
        const Real tried = min(found + static_cast<double>(step), static_cast<double>(count - 1));
        found = select(look_up(table, first + tried) <= x, tried, found);
    }
    return found;
}

Real Column::read() const {
    return Real::from_ref(main_graph().intern({Op::load, Type::real, narrow(index_)}));
}

void Column::write(Real value) const {
    main_graph().append({Op::store, Type::real, value.ref(), narrow(index_)});
}

Real argument(std::size_t index) {
    HEMERA_EXPECT(index < most_arguments);
    return real_node(Op::argument, narrow(index));
}

Real parameter(double value) {
    if (value == 0 || !Recording::is_active()) return value;
    return Real::from_ref(main_graph().intern({Op::parameter, Type::real, Recording::current().add_parameter(value)}));
}

Kernel trace(const std::function<void()>& body, std::size_t inline_limit) {
    const auto record = [&](bool inline_calls) {
        Recording recording(inline_calls);
        body();
        return link(recording);
    };
    Kernel kernel = record(false);
    return kernel.operations <= inline_limit ? record(true) : kernel;
}

}  // namespace hemera::jit
