hemera_layer(runtime/device USES jit/lists)
hemera_layer(runtime/cpu USES runtime/device jit/printers jit/x86)
hemera_layer(runtime/gpu USES runtime/device jit/printers)
hemera_layer(runtime/dispatch USES runtime/cpu)
hemera_layer(runtime/machine USES runtime/dispatch runtime/gpu)

# Hemera remembers the C compiler that built it, to compile kernels at run time. A wheel does not, since it is installed
# where that compiler is absent.
target_compile_definitions(hemera_cpu PRIVATE HEMERA_BUILD_C_COMPILER="$<$<NOT:$<BOOL:${SKBUILD}>>:${CMAKE_C_COMPILER}>")
target_compile_definitions(hemera_gpu PRIVATE CL_TARGET_OPENCL_VERSION=120)
target_include_directories(hemera_gpu SYSTEM PRIVATE ${OPENCL_INCLUDE_DIR})
