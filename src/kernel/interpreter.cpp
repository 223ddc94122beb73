#include "kernel/interpreter.hpp"

#include <cmath>
#include <stdexcept>

namespace hemera::kernel {

namespace {

/// Every value is held as 64 bits: a double's, an integer, or 0 and 1 for a mask.
class Interpreter {
  public:
    Interpreter(const Kernel& kernel, Batch& batch, std::span<const double> arguments)
        : kernel_(kernel), batch_(batch), arguments_(arguments), workspace_(kernel.workspace) {}

    void run(std::size_t point) {
        point_ = point;
        kernel_.for_each_call([&](std::uint32_t routine, const std::uint32_t* operands) {
            operands_ = operands;
            values_.clear();
            for (const Node& node : kernel_.routines[routine].nodes) {
                if (node.op == Op::guard && bits(node.a) == 0) break;
                const std::uint64_t value = execute(node);
                values_.push_back(kernel_.is_single_precision && node.type == Type::real
                                      ? bits_of(static_cast<float>(std::bit_cast<double>(value)))
                                      : value);
            }
        });
    }

  private:
    static std::uint64_t bits_of(double value) { return std::bit_cast<std::uint64_t>(value); }
    std::uint64_t bits(Ref ref) const { return values_[index_of(ref)] ^ (std::uint64_t{sign_of(ref)} << 63); }
    double real(Ref ref) const { return std::bit_cast<double>(bits(ref)); }

    double gathered(const Table& table, std::uint64_t index) const {
        const std::span<const double> values = table == launch_table ? batch_.table : *table;
        if (index >= values.size()) throw std::out_of_range("a kernel reads past the end of a table");
        return values[index];
    }

    std::uint64_t execute(const Node& node) {
        constexpr std::uint64_t low_half = 0xffffffff;
        switch (node.op) {
            case Op::constant: return node.bits();
            case Op::load: return bits_of(batch_[operands_[node.a]][point_]);
            case Op::parameter: return bits_of(kernel_.parameters[operands_[node.a]]);
            case Op::argument: return bits_of(arguments_[node.a]);
            case Op::cell: return workspace_[operands_[node.a] + node.b];
            case Op::store: batch_[operands_[node.b]][point_] = real(node.a); return 0;
            case Op::save: return workspace_[operands_[node.b] + node.c] = bits(node.a);
            case Op::guard: return 0;
            case Op::stream:
            case Op::gather: return bits_of(gathered(kernel_.tables[node.b], bits(node.a) + node.c));
            case Op::logical_not: return bits(node.a) ^ 1U;
            case Op::to_integer: return static_cast<std::uint64_t>(real(node.a));
            case Op::to_real: return bits_of(static_cast<double>(bits(node.a)));
            case Op::shift_right: return bits(node.a) >> node.b;
            case Op::less:
            case Op::less_equal:
            case Op::equal: return static_cast<std::uint64_t>(evaluate(node.op, real(node.a), real(node.b)));
            case Op::logical_and:
            case Op::bit_and: return bits(node.a) & bits(node.b);
            case Op::logical_or: return bits(node.a) | bits(node.b);
            case Op::bit_xor: return bits(node.a) ^ bits(node.b);
            case Op::integer_add: return bits(node.a) + bits(node.b);
            case Op::wide_multiply: return (bits(node.a) & low_half) * (bits(node.b) & low_half);
            case Op::multiply_add: return bits_of(std::fma(real(node.a), real(node.b), real(node.c)));
            case Op::select: return bits(bits(node.a) != 0 ? node.b : node.c);
            default: return bits_of(evaluate(node.op, real(node.a), arity(node.op) > 1 ? real(node.b) : 0));
        }
    }

    const Kernel& kernel_;
    Batch& batch_;
    std::span<const double> arguments_;
    std::vector<std::uint64_t> workspace_;
    std::vector<std::uint64_t> values_;
    const std::uint32_t* operands_ = nullptr;
    std::size_t point_ = 0;
};

}  // namespace

void interpret(const Kernel& kernel, Batch& batch, std::span<const double> arguments) {
    Interpreter interpreter(kernel, batch, arguments);
    for (std::size_t point = 0; point < batch.size(); ++point) interpreter.run(point);
}

}  // namespace hemera::kernel
