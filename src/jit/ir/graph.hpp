// The graph of operations that tracing records. It is the intermediate representation that all back ends translate.
//
// C++ code on the type Real becomes machine code in these stages:
//
// 1. Tracing (traced.hpp). The code runs once, and each operation adds a node to a graph. For example, `y.write(2 *
//    x.read() + 1)` gives the nodes load, constant, multiply, constant, add and store. A subroutine (subroutine.hpp)
//    gets a graph of its own, and the main graph only notes its calls (recording.hpp).
// 2. Linking (linker.hpp). The main graph is cut at the calls, and the values that cross a cut get places in a
//    workspace. The result is a Kernel (kernel.hpp): a few routines, and the list of their calls.
// 3. Lowering (lowering.hpp). Each routine loses its unused nodes, gains fused multiply-adds, and is put into an order
//    that needs few registers.
// 4. Translation. jit/x86 writes AVX2 or AVX-512 instructions straight into memory (machine_code.hpp). jit/printers
//    prints C, CUDA or OpenCL for a compiler (printer.hpp). The interpreter (interpreter.hpp) runs the nodes as they
//    are.
//
// A graph describes the work for one point, and has no loops or branches. Each node is assigned once. The back end
// repeats the graph for all points of a batch, with one point in each SIMD lane or GPU thread. A loop (repetition.hpp)
// lies between routines, in the list of their calls.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace hemera::jit {

/// The type of a node's value. A mask is true or false for each point.
enum class Type : std::uint8_t { real, integer, mask };

/// The operations, in order of their number of inputs, which arity() relies on. A node's first fields (a, b, c) refer
/// to its inputs. The comments say what the remaining fields hold.
enum class Op : std::uint8_t {
    constant,   // a, b: the low and high halves of the bits of a double or an integer
    load,       // a: column
    parameter,  // a: index of a number that is the same for all points
    argument,   // a: index of a number given at each launch
    cell,       // a: slice of the workspace, b: offset in it

    sqrt,
    abs,
    floor,
    exp,
    log,
    sin,
    cos,
    tan,
    atan,
    logical_not,
    to_integer,   // The input is a whole number in [0, 2^52).
    to_real,      // The input is in [0, 2^52).
    shift_right,  // b: number of bits
    gather,       // b: table, c: offset added to the index
    stream,       // As gather, but the index rises by 1 from point to point of a vector.
    broadcast,    // As gather, but all points of a vector find the same number.
    store,        // b: column
    save,         // b: slice of the workspace, c: offset in it
    guard,        // Leaves the routine if the mask is false for all points of the vector.
    repeat,       // Ends a routine. Goes back by b entries of the schedule if the mask is true for any point.

    add,
    multiply,
    divide,
    min,
    max,
    atan2,
    pow,
    less,
    less_equal,
    equal,
    logical_and,
    logical_or,
    integer_add,
    integer_less,
    integer_equal,
    wide_multiply,  // Multiplies the low 32 bits of each input.
    bit_and,
    bit_xor,

    multiply_add,  // a * b + c
    select,        // a ? b : c, of reals or of integers
};

/// The number of inputs that an operation takes.
constexpr int arity(Op op) {
    if (op < Op::sqrt) return 0;
    if (op < Op::add) return 1;
    return op < Op::multiply_add ? 2 : 3;
}

/// Whether a node must be kept although no other node uses it.
constexpr bool has_effect(Op op) {
    return op == Op::store || op == Op::save || op == Op::guard || op == Op::repeat;
}

/// A reference to a node: the node's index times two, plus 1 if its value is negated. So negation costs nothing, and x
/// and -x share their node.
using Ref = std::uint32_t;

constexpr Ref ref_to(std::size_t index) {
    return static_cast<Ref>(index << 1);
}
constexpr std::size_t index_of(Ref ref) {
    return ref >> 1;
}
constexpr Ref sign_of(Ref ref) {
    return ref & 1U;
}
constexpr Ref unsigned_ref(Ref ref) {
    return ref & ~1U;
}

/// One operation. The meaning of the fields a, b and c depends on `op`.
struct Node {
    Op op = Op::constant;
    Type type = Type::real;
    std::uint32_t a = 0;
    std::uint32_t b = 0;
    std::uint32_t c = 0;

    static Node constant(Type type, std::uint64_t bits) {
        return {Op::constant, type, static_cast<std::uint32_t>(bits), static_cast<std::uint32_t>(bits >> 32)};
    }
    /// The bits of a constant.
    std::uint64_t bits() const { return a | (std::uint64_t{b} << 32); }
    std::uint32_t& field(int i) { return i == 0 ? a : (i == 1 ? b : c); }
    std::uint32_t field(int i) const { return i == 0 ? a : (i == 1 ? b : c); }
    auto operator<=>(const Node&) const = default;
};

/// The node after its inputs have moved, where `moved[i]` is the new reference to what was node i.
inline Node with_moved_inputs(Node node, const std::vector<Ref>& moved) {
    for (int k = 0; k < arity(node.op); ++k) node.field(k) = moved[index_of(node.field(k))] ^ sign_of(node.field(k));
    return node;
}

/// A list of nodes in their order of creation, so that each comes after those that it uses.
class Graph {
  public:
    /// Adds a node unless an equal one exists. This eliminates common subexpressions.
    Ref intern(const Node& node);
    /// Adds a node that is never shared.
    Ref append(const Node& node);

    const std::vector<Node>& nodes() const { return nodes_; }
    const Node& operator[](Ref ref) const { return nodes_[index_of(ref)]; }

  private:
    std::uint32_t& bucket_of(const Node& node);

    std::vector<Node> nodes_;
    /// A hash table with linear probing. Each bucket holds a node's index plus 1, or 0 if it is empty.
    std::vector<std::uint32_t> buckets_ = std::vector<std::uint32_t>(256);
    std::size_t interned_ = 0;
};

/// Computes one operation on plain numbers. Constant folding and the interpreter both use it, so that they agree.
double evaluate(Op op, double a, double b = 0);

}  // namespace hemera::jit
