#include "jit/ir/interpreter.hpp"

#include <bit>
#include <cmath>
#include <stdexcept>

#include "core/support/item_random.hpp"

namespace hemera::jit {

namespace {

/// Whether the operation gave `result` without any rounding.
bool is_exact(Op op, double a, double b, double result) {
    switch (op) {
        case Op::add: return result - a == b && result - b == a;
        case Op::multiply: return std::fma(a, b, -result) == 0;
        case Op::divide: return std::fma(result, b, -a) == 0;
        case Op::sqrt: return std::fma(result, result, -a) == 0;
        default: return op == Op::abs || op == Op::floor || op == Op::min || op == Op::max;
    }
}

/// Executes the nodes for one point at a time. Every value is held as 64 bits: those of a double, an integer, or 0 or 1
/// for a mask.
class Interpreter {
  public:
    Interpreter(const Kernel& kernel, Batch& batch, std::span<const double> arguments, double noise, std::uint64_t seed)
        : kernel_(kernel),
          batch_(batch),
          arguments_(arguments),
          workspace_(kernel.workspace),
          noise_(noise),
          random_(seed) {}

    void run(std::size_t point) {
        point_ = point;
        for (std::size_t at = 0; at < kernel_.schedule.size();) {
            const Routine& routine = kernel_.routines[kernel_.schedule[at]];
            run(routine, kernel_.schedule.data() + at + 1);
            at += 1 + routine.operands.size();
            if (routine.loop_length() > 0 && bits(routine.nodes.back().a) != 0) at -= routine.loop_length();
        }
    }

  private:
    void run(const Routine& routine, const std::uint32_t* operands) {
        operands_ = operands;
        nodes_ = routine.nodes;
        values_.clear();
        for (const Node& node : nodes_) {
            if (node.op == Op::guard && bits(node.a) == 0) break;
            const std::uint64_t value = execute(node);
            values_.push_back(kernel_.is_single_precision && node.type == Type::real
                                  ? bits_of(static_cast<float>(std::bit_cast<double>(value)))
                                  : value);
        }
    }

    static std::uint64_t bits_of(double value) { return std::bit_cast<std::uint64_t>(value); }
    std::uint64_t bits(Ref ref) const { return values_[index_of(ref)] ^ (std::uint64_t{sign_of(ref)} << 63); }
    double real(Ref ref) const { return std::bit_cast<double>(bits(ref)); }

    double gathered(std::size_t number, std::uint64_t index) const {
        const std::span<const double> values = values_of_table(kernel_, number, batch_);
        if (index >= values.size()) throw std::out_of_range("a kernel reads past the end of a table");
        return values[index];
    }

    /// A uniform random number in [-1, 1).
    double random_sign_and_size() {
        random_ = split_mix(random_);
        return static_cast<double>(random_ >> 11) * 0x1p-52 - 1;
    }

    /// Rounding often makes two close numbers equal, which noise alone would hardly ever do. So with noise, close
    /// numbers count as equal half of the time.
    bool happen_to_be_equal(double a, double b) {
        constexpr double reach = 8;
        return std::abs(a - b) < reach * noise_ * std::abs(a) && random_sign_and_size() < 0;
    }

    double computed(Op op, double a, double b) {
        const double result = evaluate(op, a, b);
        if (noise_ == 0) return result;
        if (op == Op::add && happen_to_be_equal(a, -b)) return 0;
        const bool fits = !kernel_.is_single_precision || static_cast<float>(result) == result;
        if (!std::isfinite(result) || (fits && is_exact(op, a, b, result))) return result;
        return result + result * noise_ * random_sign_and_size();
    }

    /// With noise the product is rounded too, as it is where a compiler does not fuse the two.
    double multiply_add(double a, double b, double c) {
        if (noise_ != 0) return computed(Op::add, computed(Op::multiply, a, b), c);
        if (!kernel_.is_single_precision) return std::fma(a, b, c);
        return std::fma(static_cast<float>(a), static_cast<float>(b), static_cast<float>(c));
    }

    /// The value of one term of a sum. A compiler may fuse a product into one sum and round it for its other uses, so
    /// with noise the product is rounded anew for each sum.
    double term(Ref ref) {
        const Node& node = nodes_[index_of(ref)];
        if (noise_ == 0 || node.op != Op::multiply) return real(ref);
        const double product = computed(Op::multiply, real(node.a), real(node.b));
        return sign_of(ref) != 0 ? -product : product;
    }

    std::uint64_t execute(const Node& node) {
        constexpr std::uint64_t low_half = 0xffffffff;
        switch (node.op) {
            case Op::constant: return node.bits();
            case Op::load: return bits_of(batch_[Column(operands_[node.a])][point_]);
            case Op::parameter: return bits_of(kernel_.parameters[operands_[node.a]]);
            case Op::argument: HEMERA_EXPECT(node.a < arguments_.size()); return bits_of(arguments_[node.a]);
            case Op::cell: return workspace_[operands_[node.a] + node.b];
            case Op::store: batch_[Column(operands_[node.b])][point_] = real(node.a); return 0;
            case Op::save: return workspace_[operands_[node.b] + node.c] = bits(node.a);
            case Op::guard:
            case Op::repeat: return 0;
            case Op::stream:
            case Op::broadcast:
            case Op::gather: return bits_of(gathered(node.b, bits(node.a) + node.c));
            case Op::logical_not: return bits(node.a) ^ 1U;
            case Op::to_integer: return static_cast<std::uint64_t>(real(node.a));
            case Op::to_real: return bits_of(static_cast<double>(bits(node.a)));
            case Op::shift_right: return bits(node.a) >> node.b;
            case Op::less:
            case Op::less_equal: return static_cast<std::uint64_t>(evaluate(node.op, real(node.a), real(node.b)));
            case Op::equal:
                return real(node.a) == real(node.b) || happen_to_be_equal(real(node.a), real(node.b)) ? 1 : 0;
            case Op::logical_and:
            case Op::bit_and: return bits(node.a) & bits(node.b);
            case Op::logical_or: return bits(node.a) | bits(node.b);
            case Op::bit_xor: return bits(node.a) ^ bits(node.b);
            case Op::integer_add: return bits(node.a) + bits(node.b);
            case Op::integer_less: return bits(node.a) < bits(node.b) ? 1 : 0;
            case Op::integer_equal: return bits(node.a) == bits(node.b) ? 1 : 0;
            case Op::wide_multiply: return (bits(node.a) & low_half) * (bits(node.b) & low_half);
            case Op::add: {
                const double first = term(node.a);
                return bits_of(computed(Op::add, first, term(node.b)));
            }
            case Op::multiply_add: return bits_of(multiply_add(real(node.a), real(node.b), real(node.c)));
            case Op::select: return bits(bits(node.a) != 0 ? node.b : node.c);
            default: return bits_of(computed(node.op, real(node.a), arity(node.op) > 1 ? real(node.b) : 0));
        }
    }

    const Kernel& kernel_;
    Batch& batch_;
    std::span<const double> arguments_;
    std::vector<std::uint64_t> workspace_;
    std::vector<std::uint64_t> values_;
    std::span<const Node> nodes_;
    const std::uint32_t* operands_ = nullptr;
    std::size_t point_ = 0;
    double noise_;
    std::uint64_t random_;
};

}  // namespace

void interpret(const Kernel& kernel, Batch& batch, std::span<const double> arguments) {
    interpret_with_noise(kernel, batch, arguments, 0, 0);
}

void interpret_with_noise(const Kernel& kernel, Batch& batch, std::span<const double> arguments, double noise,
                          std::uint64_t seed) {
    Interpreter interpreter(kernel, batch, arguments, noise, seed);
    for (std::size_t point = 0; point < batch.size(); ++point) interpreter.run(point);
}

}  // namespace hemera::jit
