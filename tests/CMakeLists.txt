find_package(GTest REQUIRED)

# Tests are compiled without optimisation, which is quicker.
function(hemera_test_program name)
  add_executable(${name} ${ARGN})
  target_include_directories(${name} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_compile_definitions(${name} PRIVATE HEMERA_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_compile_options(${name} PRIVATE -O0)
  target_link_libraries(${name} PRIVATE GTest::gtest_main nlohmann_json::nlohmann_json)
endfunction()

file(GLOB sources CONFIGURE_DEPENDS */*_test.cpp)
list(FILTER sources EXCLUDE REGEX "/tests/(backends|library|sanitized)/[^/]*$")
hemera_test_program(unit_tests ${sources})
target_link_libraries(unit_tests PRIVATE hemera_evaluate hemera_fit hemera_generate)

hemera_test_program(library_tests library/library_test.cpp)
target_link_libraries(library_tests PRIVATE Hemera::Hemera TBB::tbb)
add_executable(overlap ${PROJECT_SOURCE_DIR}/examples/library/overlap.cpp)
target_link_libraries(overlap PRIVATE Hemera::Hemera TBB::tbb)

# One suite for every back end. It also goes into the bundle.
file(GLOB sources CONFIGURE_DEPENDS backends/*.cpp)
hemera_test_program(backend_tests ${sources})
target_link_libraries(backend_tests PRIVATE hemera_evaluate hemera_generate)
file(COPY data/amplitudes data/cards data/README.md DESTINATION ${PROJECT_BINARY_DIR}/share/hemera/test-data)

# The code that shares memory between threads is compiled again under each sanitizer, and takes the libraries' place.
file(GLOB sources CONFIGURE_DEPENDS sanitized/*.cpp)
set(instrumented dispatch/dispatcher dispatch/journal dispatch/ledger dispatch/ranks dispatch/task dispatch/worker_pool
  gpu/caching_allocator gpu/gpu_batch gpu/gpu_device gpu/gpu_queue)
list(TRANSFORM instrumented REPLACE ".+" "${PROJECT_SOURCE_DIR}/src/\\0.cpp")
foreach(sanitizers address,undefined thread)
  string(REGEX REPLACE ",.*" "" name ${sanitizers})
  hemera_test_program(${name}_tests ${instrumented} ${sources})
  target_compile_options(${name}_tests PRIVATE -fsanitize=${sanitizers} -fno-sanitize-recover=all -g1)
  target_compile_definitions(${name}_tests PRIVATE _GLIBCXX_ASSERTIONS)
  target_link_options(${name}_tests PRIVATE -fsanitize=${sanitizers} LINKER:--allow-multiple-definition)
  target_link_libraries(${name}_tests PRIVATE hemera_machine ZLIB::ZLIB)
endforeach()

file(GLOB sources CONFIGURE_DEPENDS gpu/stand_in/*.cpp)
add_library(cuda_stand_in MODULE ${sources})
target_compile_definitions(cuda_stand_in PRIVATE STAND_IN_COMPILER="${CMAKE_CXX_COMPILER}")
# Its fibres jump between stacks, which the fortified longjmp forbids.
target_compile_options(cuda_stand_in PRIVATE -O1 -U_FORTIFY_SOURCE)
set_target_properties(cuda_stand_in PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

find_path(CUDA_HEADERS nvrtc.h HINTS ENV CUDA_HOME ENV CUDA_PATH /usr/local/cuda PATH_SUFFIXES include)
if(CUDA_HEADERS)
  add_library(cuda_headers_check OBJECT gpu/cuda_headers_check.cpp)
  target_include_directories(cuda_headers_check SYSTEM PRIVATE ${CUDA_HEADERS})
  target_link_libraries(cuda_headers_check PRIVATE hemera_gpu)
endif()

# Prints densities for the comparison with LHAPDF in pdf/test_lhapdf.py.
add_executable(print_pdf pdf/print_pdf.cpp)
target_link_libraries(print_pdf PRIVATE hemera_pdf hemera_device)

add_executable(dispatch_benchmark EXCLUDE_FROM_ALL dispatch/dispatch_benchmark.cpp)
target_link_libraries(dispatch_benchmark PRIVATE hemera_dispatch)

# Reads and writes tables and histograms for the tests in io/.
add_executable(table_driver io/table_driver.cpp)
target_compile_options(table_driver PRIVATE -O0)
target_link_libraries(table_driver PRIVATE hemera_io)

# scripts/fuzz builds this with Clang.
add_executable(fuzz_parsers EXCLUDE_FROM_ALL fuzz/parsers.cpp)
target_link_libraries(fuzz_parsers PRIVATE hemera_generate)
target_link_options(fuzz_parsers PRIVATE -fsanitize=fuzzer)
