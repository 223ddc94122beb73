#include "jit/printers/gpu_dialect.hpp"

namespace hemera::jit {

namespace {

constexpr std::string_view cuda_prelude = R"(
typedef unsigned int u32;
typedef unsigned long long u64;
#define KERNEL(threads, blocks) extern "C" __global__ void __launch_bounds__(threads, blocks)
#define ROUTINE static __device__ __forceinline__ void
#define INLINE static __device__ __forceinline__
#define GLOBAL
#define IN_SHARED
#define SHARED __shared__
#define SHARED_PARAMETER
#define SHARED_DECLARATION extern __shared__ real shared[];
#define THREAD threadIdx.x
#define BLOCK blockIdx.x
#define BLOCKS gridDim.x
#define BARRIER __syncthreads()
#define h_count(address) atomicAdd(address, 1u)
#define h_set_bits(address, bits) atomicOr(address, bits)
#define h_compare_and_swap(address, expected, value) atomicCAS(address, expected, value)
#define h_count_ones(x) __popcll(x)
#define as_double(x) __longlong_as_double((long long)(x))
#define as_ulong(x) ((u64)__double_as_longlong(x))
)";

// Routines are not inlined where the device is a CPU, because compilers for CPUs take far longer over one large
// function than over its parts.
constexpr std::string_view opencl_prelude = R"(
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef uint u32;
typedef ulong u64;
#define KERNEL(threads, blocks) __kernel __attribute__((reqd_work_group_size(threads, 1, 1))) void
#ifdef ON_CPU
#define ROUTINE static __attribute__((noinline)) void
#else
#define ROUTINE static inline void
#endif
#define INLINE static inline __attribute__((always_inline))
#define GLOBAL __global
#define IN_SHARED __local
#define SHARED __local
#define SHARED_PARAMETER , __local real* shared
#define SHARED_DECLARATION
#define THREAD ((u32)get_local_id(0))
#define BLOCK ((u32)get_group_id(0))
#define BLOCKS ((u32)get_num_groups(0))
#define BARRIER barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#define h_count(address) atomic_inc(address)
#define h_set_bits(address, bits) atomic_or(address, bits)
#define h_compare_and_swap(address, expected, value) atomic_cmpxchg(address, expected, value)
#define h_count_ones(x) popcount(x)
)";

}  // namespace

constinit const GpuDialect cuda_dialect{.name = "cuda", .prelude = cuda_prelude, .no_contraction = ""};
constinit const GpuDialect opencl_dialect{
    .name = "opencl", .prelude = opencl_prelude, .no_contraction = "#pragma OPENCL FP_CONTRACT OFF\n"};

}  // namespace hemera::jit
