#include "jit/printers/cpu_dialect.hpp"

#include <fmt/format.h>

#include "jit/ir/sleef.hpp"

namespace hemera::jit {

namespace {

// Special instructions are written as inline assembly, which GCC and Clang both accept. Parsing <immintrin.h> would
// take longer than compiling most kernels. SSE4.2 has no fused multiply-add, so exact kernels call the C library's.
constexpr std::string_view common_prelude = R"(
#if SINGLE
typedef float number;
typedef int lane_bits;
#define PACKED "ps"
#define NEON_LANES ".4s"
#else
typedef double number;
typedef long lane_bits;
#define PACKED "pd"
#define NEON_LANES ".2d"
#endif
typedef number real __attribute__((vector_size(8 * LANES), may_alias));
typedef unsigned long integer __attribute__((vector_size(8 * LANES)));
typedef lane_bits mask __attribute__((vector_size(8 * LANES)));
typedef double doubles __attribute__((vector_size(8 * LANES << SINGLE), aligned(8 * LANES), may_alias));
typedef number loose __attribute__((vector_size(8 * LANES), aligned(8), may_alias));
struct frame { double* columns; unsigned long stride; const double* arguments; const double* const* tables; };

#define INLINE static inline __attribute__((always_inline))
#define REAL(x) ((number)(x) - (real){0})
#define INTEGER(x) ((x) + (integer){0})
#define COLUMN(k) (*(doubles*)(frame->columns + operands[k] * frame->stride))
#define LOAD(k) __builtin_convertvector(COLUMN(k), real)
#define STORE(k, x) COLUMN(k) = __builtin_convertvector(x, doubles)
#define PARAMETER(k) REAL(parameters[operands[k]])
#define ARGUMENT(i) REAL(frame->arguments[i])
#define SLICE(k) real* const slice##k = (real*)(workspace + operands[k])
#define CELL(k, i) slice##k[i]
#define TO_CELL_integer(x) (real)(x)
#define TO_CELL_mask(x) (real)(x)
#define FROM_CELL_integer(x) (integer)(x)
#define FROM_CELL_mask(x) (mask)(x)
#define GATHER(table, index, offset) h_gather(frame->tables[table] + (offset), index)
#define STREAM(table, index, offset) h_stream(frame->tables[table] + (offset) + (index)[0])
#define GUARD(m) if (!h_any(m)) return end
#define REPEAT(m, length) if (h_any(m)) return end - (length)
#define h_select_integer(m, a, b) ((integer)h_select(m, (real)(a), (real)(b)))
#define h_not(m) (~(m))
#define h_abs(x) ((real)((mask)(x) & ~(mask)REAL(-0.0)))
#define h_to_integer(x) ((integer)((x) + 0x1p52) & 0xfffffffffffffUL)
#define h_to_real(i) ((real)((i) | 0x4330000000000000UL) - 0x1p52)

INLINE real h_stream(const double* place) { __builtin_prefetch(place + 1024); return *(const loose*)place; }
INLINE real h_select(mask m, real a, real b) { return (real)((m & (mask)a) | (~m & (mask)b)); }
INLINE int h_any(mask m) { long any = 0; for (int i = 0; i < LANES; ++i) any |= ((integer)m)[i]; return any != 0; }

INLINE real h_gather(const double* t, integer i) { return (real){t[i[0]], t[i[1]]}; }

#define UNARY(name, code, kind) INLINE real name(real x) { real r; __asm__(code : "=" kind(r) : kind(x)); return r; }
#ifdef __x86_64__
#define BINARY(type, name, code) INLINE type name(type a, type b) { __asm__(code " %1, %0" : "+x"(a) : "x"(b)); return a; }
UNARY(h_sqrt, "sqrt" PACKED " %1, %0", "x")
UNARY(h_floor, "round" PACKED " $9, %1, %0", "x")
BINARY(real, h_min, "min" PACKED)
BINARY(real, h_max, "max" PACKED)
BINARY(integer, h_wide_multiply, "pmuludq")
#else
INLINE real h_min(real a, real b) { return h_select(a < b, a, b); }
INLINE real h_max(real a, real b) { return h_select(a > b, a, b); }
INLINE integer h_wide_multiply(integer a, integer b) { return (a & 0xffffffffUL) * (b & 0xffffffffUL); }
UNARY(h_sqrt, "fsqrt %0" NEON_LANES ", %1" NEON_LANES, "w")
UNARY(h_floor, "frintm %0" NEON_LANES ", %1" NEON_LANES, "w")
#endif

#if !EXACT
#define h_fma(a, b, c) ((a) * (b) + (c))
#elif defined(__x86_64__)
static __attribute__((noinline, const)) real h_fma(real a, real b, real c) {
    for (int i = 0; i < LANES << SINGLE; ++i) c[i] = SINGLE ? __builtin_fmaf(a[i], b[i], c[i]) : __builtin_fma(a[i], b[i], c[i]);
    return c;
}
#else
INLINE real h_fma(real a, real b, real c) {
    __asm__("fmla %0" NEON_LANES ", %1" NEON_LANES ", %2" NEON_LANES : "+w"(c) : "w"(a), "w"(b));
    return c;
}
#endif
)";

}  // namespace

std::string cpu_prelude(CpuArithmetic arithmetic) {
    std::string text = fmt::format("#define LANES {}\n#define SINGLE {:d}\n#define EXACT {:d}{}", c_vector_width,
                                   arithmetic.is_single_precision, arithmetic.is_exact, common_prelude);
    const std::string_view vector = arithmetic.is_single_precision ? "f4" : "d2";
    for (const std::string_view function : {"log", "sin", "cos", "tan", "atan", "exp", "atan2", "pow"}) {
        text +=
            fmt::format("real h_{}({}) __asm__(\"{}\") __attribute__((const));\n", function,
                        function == "atan2" || function == "pow" ? "real, real" : "real", sleef_name(function, vector));
    }
    return text;
}

std::string cpu_function(std::string_view name, std::string_view statements, std::size_t operands) {
    return fmt::format(
        "const unsigned* {}(double* workspace, const double* parameters, const unsigned* operands, "
        "const struct frame* frame) {{\nconst unsigned* const end = operands + {};\n{}return end;\n}}\n",
        name, operands, statements);
}

}  // namespace hemera::jit
