// Holds all that differs between the GPU languages. Every GPU kernel is written once, in C with the macros below, and a
// dialect defines those macros for its language. A further language needs only one more GpuDialect.
#pragma once

#include <string_view>

namespace hemera::jit {

struct GpuDialect {
    /// The name of the language, as the option --backend spells it.
    std::string_view name;
    /// The text that stands first in every source. It defines the following:
    ///
    ///   u32, u64                  unsigned integers of 32 and 64 bits
    ///   KERNEL(threads, blocks)   what precedes the name of a kernel, given the threads of a block and the number of
    ///                             blocks that should fit on a multiprocessor
    ///   ROUTINE                   what precedes the name of a function that kernels call, and that returns nothing
    ///   INLINE                    what precedes the type of a function that is always inlined
    ///   GLOBAL, IN_SHARED         the qualifiers of pointers into global and into shared memory
    ///   SHARED                    the qualifier of an array of fixed size in shared memory
    ///   SHARED_PARAMETER          the end of a kernel's parameters, and the first statement of its body. One of the
    ///   SHARED_DECLARATION        two declares the array `real shared[]`, whose size each launch sets
    ///   THREAD, BLOCK, BLOCKS     the thread's index in its block, the block's index, and the number of blocks
    ///   BARRIER                   a statement that waits for all threads of the block
    ///   h_count(address)          an atomic increment of a u32, which gives the old value
    ///   h_set_bits(address, bits) an atomic `or` on a u32
    ///   h_compare_and_swap(address, expected, value)
    ///                             replaces a u32 atomically if it is as expected, and gives the old value
    ///   h_count_ones(x)           the number of bits that are set in a u64
    ///   as_double(x), as_ulong(x) the same 64 bits as the other type
    std::string_view prelude;
    /// The text that forbids fusing a product with a sum. It is empty if an option of the compiler does that.
    std::string_view no_contraction;
};

extern const GpuDialect cuda_dialect;
extern const GpuDialect opencl_dialect;

}  // namespace hemera::jit
