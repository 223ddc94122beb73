#include "jit/printers/printer.hpp"

#include <bit>
#include <cmath>
#include <iterator>
#include <stdexcept>

#include <fmt/format.h>

namespace hemera::jit {

namespace {

std::string_view name_of(Type type) {
    if (type == Type::real) return "real";
    return type == Type::integer ? "integer" : "mask";
}

/// Returns the format of an operation's expression, in which {0}, {1} and {2} stand for the node's fields.
std::string_view pattern_of(const Node& node) {
    switch (node.op) {
        case Op::load: return "LOAD({0})";
        case Op::parameter: return "PARAMETER({0})";
        case Op::argument: return "ARGUMENT({0})";
        case Op::sqrt: return "h_sqrt({0})";
        case Op::abs: return "h_abs({0})";
        case Op::floor: return "h_floor({0})";
        case Op::exp: return "h_exp({0})";
        case Op::log: return "h_log({0})";
        case Op::sin: return "h_sin({0})";
        case Op::cos: return "h_cos({0})";
        case Op::tan: return "h_tan({0})";
        case Op::atan: return "h_atan({0})";
        case Op::logical_not: return "h_not({0})";
        case Op::to_integer: return "h_to_integer({0})";
        case Op::to_real: return "h_to_real({0})";
        case Op::shift_right: return "{0} >> {1}";
        case Op::broadcast:
        case Op::gather: return "GATHER({1}, {0}, {2})";
        case Op::stream: return "STREAM({1}, {0}, {2})";
        case Op::store: return "STORE({1}, {0})";
        case Op::guard: return "GUARD({0})";
        case Op::repeat: return "REPEAT({0}, {1})";
        case Op::add:
        case Op::integer_add: return "{0} + {1}";
        case Op::multiply: return "{0} * {1}";
        case Op::divide: return "{0} / {1}";
        case Op::min: return "h_min({0}, {1})";
        case Op::max: return "h_max({0}, {1})";
        case Op::atan2: return "h_atan2({0}, {1})";
        case Op::pow: return "h_pow({0}, {1})";
        case Op::integer_less:
        case Op::less: return "{0} < {1}";
        case Op::less_equal: return "{0} <= {1}";
        case Op::integer_equal:
        case Op::equal: return "{0} == {1}";
        case Op::logical_and:
        case Op::bit_and: return "{0} & {1}";
        case Op::logical_or: return "{0} | {1}";
        case Op::wide_multiply: return "h_wide_multiply({0}, {1})";
        case Op::bit_xor: return "{0} ^ {1}";
        case Op::multiply_add: return "h_fma({0}, {1}, {2})";
        case Op::select:
            return node.type == Type::integer ? "h_select_integer({0}, {1}, {2})" : "h_select({0}, {1}, {2})";
        default: throw std::logic_error("an operation has no printed form");
    }
}

std::string literal(const Node& node) {
    if (node.type == Type::integer) return fmt::format("INTEGER({:#x}UL)", node.bits());
    const auto value = std::bit_cast<double>(node.bits());
    if (std::isfinite(value)) return fmt::format("REAL({:a})", value);
    return std::isnan(value) ? "REAL(0.0 / 0.0)" : "REAL(1.0 / 0.0)";
}

class Printer {
  public:
    Printer(const Routine& routine, CellReads reads) : routine_(routine), reads_(reads) {}

    std::string print() const {
        std::string text;
        const auto out = std::back_inserter(text);
        for (std::size_t k = 0; k < routine_.operands.size(); ++k) {
            if (routine_.operands[k] == OperandKind::slice) fmt::format_to(out, "SLICE({});\n", k);
        }
        for (std::size_t i = 0; i < routine_.nodes.size(); ++i) {
            const Node& node = routine_.nodes[i];
            if (is_read_in_place(node)) continue;
            if (!has_effect(node.op)) fmt::format_to(out, "const {} v{} = ", name_of(node.type), i);
            fmt::format_to(out, "{};\n", expression(node));
        }
        return text;
    }

  private:
    /// Whether a node gets no variable, and is printed anew wherever it is used.
    bool is_read_in_place(const Node& node) const {
        return node.op == Op::constant || (node.op == Op::cell && reads_ == CellReads::at_each_use);
    }

    std::string value(Ref ref) const {
        const Node& node = routine_.nodes[index_of(ref)];
        const std::string text = is_read_in_place(node) ? expression(node) : fmt::format("v{}", index_of(ref));
        return sign_of(ref) != 0 ? "-" + text : text;
    }

    std::string expression(const Node& node) const {
        const auto converted = [&](std::string_view direction, const std::string& text) {
            return node.type == Type::real ? text : fmt::format("{}_CELL_{}({})", direction, name_of(node.type), text);
        };
        const auto field = [&](int k) {
            return k < arity(node.op) ? value(node.field(k)) : std::to_string(node.field(k));
        };
        switch (node.op) {
            case Op::constant: return literal(node);
            case Op::cell: return converted("FROM", fmt::format("CELL({}, {})", node.a, node.b));
            case Op::save: return fmt::format("CELL({}, {}) = {}", node.b, node.c, converted("TO", value(node.a)));
            default: return fmt::format(fmt::runtime(pattern_of(node)), field(0), field(1), field(2));
        }
    }

    const Routine& routine_;
    CellReads reads_;
};

}  // namespace

std::string print_statements(const Routine& routine, CellReads reads) {
    return Printer(routine, reads).print();
}

std::string scalar_operations() {
    std::string text = R"(#define GUARD(m) if (!(m)) return
#define h_fma(a, b, c) ((a) * (b) + (c))
#define h_not(m) (!(m))
#define h_select(m, a, b) ((m) ? (a) : (b))
#define h_select_integer h_select
#define h_min(a, b) ((a) < (b) ? (a) : (b))
#define h_max(a, b) ((a) > (b) ? (a) : (b))
#define h_abs fabs
)";
    for (const char* function : {"sqrt", "floor", "exp", "log", "sin", "cos", "tan", "atan", "atan2", "pow"})
        text += fmt::format("#define h_{0} {0}\n", function);
    return text;
}

}  // namespace hemera::jit
