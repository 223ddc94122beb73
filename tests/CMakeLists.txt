find_package(GTest REQUIRED)
include(GoogleTest)

# Makes a GoogleTest program NAME_tests, and registers its tests with CTest under the label NAME.
# Tests are compiled without optimisation, which is quicker.
function(hemera_test_program name)
  add_executable(${name}_tests ${ARGN})
  target_include_directories(${name}_tests PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_compile_definitions(${name}_tests PRIVATE HEMERA_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_compile_options(${name}_tests PRIVATE -O0)
  target_link_libraries(${name}_tests PRIVATE GTest::gtest_main nlohmann_json::nlohmann_json)
  gtest_discover_tests(${name}_tests TEST_PREFIX ${name}. DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 120
    PROPERTIES LABELS ${name} ENVIRONMENT HEMERA_CACHE=${PROJECT_BINARY_DIR}/test-cache)
endfunction()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *_test.cpp)
list(FILTER sources EXCLUDE REGEX "/(backends|library|sanitized)/[^/]*$")
hemera_test_program(unit ${sources})
target_link_libraries(unit_tests PRIVATE hemera_evaluate hemera_fit hemera_generate hemera_runs hemera_tracker_design ZLIB::ZLIB)

hemera_test_program(library apps/library/library_test.cpp apps/library/reconstruction_test.cpp)
target_link_libraries(library_tests PRIVATE Hemera::Hemera TBB::tbb)
add_executable(overlap ${PROJECT_SOURCE_DIR}/examples/library/overlap.cpp)
target_link_libraries(overlap PRIVATE Hemera::Hemera TBB::tbb)

# This one suite tests every back end. scripts/make-bundle also packs it.
file(GLOB sources CONFIGURE_DEPENDS runtime/backends/*.cpp)
hemera_test_program(backend ${sources})
target_link_libraries(backend_tests PRIVATE hemera_evaluate hemera_generate hemera_runs hemera_tracker_design)
file(COPY data/amplitudes data/cards data/README.md DESTINATION ${PROJECT_BINARY_DIR}/share/hemera/test-data)

# The code that shares memory between threads is compiled again under each sanitizer, and takes the libraries' place.
file(GLOB sources CONFIGURE_DEPENDS runtime/sanitized/*.cpp)
set(instrumented dispatch/dispatcher dispatch/journal dispatch/ranks dispatch/reorder_buffer dispatch/task
  dispatch/worker_pool gpu/caching_allocator gpu/gpu_batch gpu/gpu_device gpu/gpu_queue)
list(TRANSFORM instrumented PREPEND runtime/)
list(APPEND instrumented core/support/thread_pool)
list(TRANSFORM instrumented REPLACE ".+" "${PROJECT_SOURCE_DIR}/src/\\0.cpp")
set(sanitizer_sets address,undefined)
if(NOT HEMERA_SANITIZE)
  list(APPEND sanitizer_sets thread)
endif()
foreach(sanitizers ${sanitizer_sets})
  string(REGEX REPLACE ",.*" "" name ${sanitizers})
  hemera_test_program(${name} ${instrumented} ${sources})
  target_compile_options(${name}_tests PRIVATE -fsanitize=${sanitizers} -fno-sanitize-recover=all -g1)
  target_compile_definitions(${name}_tests PRIVATE HEMERA_CONTRACTS _GLIBCXX_ASSERTIONS)
  target_link_options(${name}_tests PRIVATE -fsanitize=${sanitizers} LINKER:--allow-multiple-definition)
  target_link_libraries(${name}_tests PRIVATE hemera_machine ${DEFLATE_LIBRARY})
endforeach()

file(GLOB sources CONFIGURE_DEPENDS runtime/gpu/stand_in/*.cpp)
add_library(cuda_stand_in MODULE ${sources})
target_compile_definitions(cuda_stand_in PRIVATE STAND_IN_COMPILER="${CMAKE_CXX_COMPILER}")
# The stand-in's fibres jump between stacks, which the fortified longjmp forbids.
target_compile_options(cuda_stand_in PRIVATE -O1 -U_FORTIFY_SOURCE)
set_target_properties(cuda_stand_in PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

find_path(CUDA_HEADERS nvrtc.h HINTS ENV CUDA_HOME ENV CUDA_PATH /usr/local/cuda PATH_SUFFIXES include)
if(CUDA_HEADERS)
  add_library(cuda_headers_check OBJECT runtime/gpu/cuda_headers_check.cpp)
  target_include_directories(cuda_headers_check SYSTEM PRIVATE ${CUDA_HEADERS})
  target_link_libraries(cuda_headers_check PRIVATE hemera_gpu)
endif()

# Prints densities for the comparison with LHAPDF in physics/pdf/test_lhapdf.py.
add_executable(print_pdf physics/pdf/print_pdf.cpp)
target_link_libraries(print_pdf PRIVATE hemera_pdf hemera_cpu)

find_library(PYTHIA_LIBRARY pythia8)
find_path(PYTHIA_HEADERS Pythia8Plugins/JetMatching.h)
if(PYTHIA_LIBRARY AND PYTHIA_HEADERS)
  add_executable(merged_shower jobs/generate/merged_shower.cpp)
  target_include_directories(merged_shower SYSTEM PRIVATE ${PYTHIA_HEADERS})
  target_compile_options(merged_shower PRIVATE -O0)
  target_link_libraries(merged_shower PRIVATE ${PYTHIA_LIBRARY} ZLIB::ZLIB ${CMAKE_DL_LIBS})
endif()

add_executable(dispatch_benchmark EXCLUDE_FROM_ALL runtime/dispatch/dispatch_benchmark.cpp)
target_link_libraries(dispatch_benchmark PRIVATE hemera_dispatch)

# Reads and writes tables and histograms for the tests in io/.
add_executable(table_driver io/tables/table_driver.cpp)
target_compile_options(table_driver PRIVATE -O0)
target_link_libraries(table_driver PRIVATE hemera_tables)

# scripts/fuzz builds this with Clang.
add_executable(fuzz_parsers EXCLUDE_FROM_ALL fuzz/parsers.cpp)
target_link_libraries(fuzz_parsers PRIVATE hemera_generate hemera_runs hemera_tables)
target_link_options(fuzz_parsers PRIVATE -fsanitize=fuzzer)

# One run of each job, which in the sanitizer build checks the contracts of every kernel. All other tests of the command
# are pytest's.
function(hemera_command_test name)
  add_test(NAME command.${name} COMMAND hemera ${ARGN})
  set_tests_properties(command.${name} PROPERTIES LABELS command
    ENVIRONMENT "HEMERA_CACHE=${PROJECT_BINARY_DIR}/test-cache;CUDA_VISIBLE_DEVICES=")
endfunction()
set(examples ${PROJECT_SOURCE_DIR}/examples)
hemera_command_test(generate generate ${examples}/generate/ttj.toml --events 100 --set "weights.scales=[0.5,2]" -o events.lhe)
hemera_command_test(weigh weigh ${examples}/weigh/ttbar_reference.toml ${CMAKE_CURRENT_SOURCE_DIR}/data/ttbar_weights.csv
  --accuracy 0.1 -o weights.csv)
hemera_command_test(pulses compare ${examples}/pulses/hcal.toml --precision float --points 300)
hemera_command_test(check check "u u~ > e+ e- g g")
if(TARGET hemera_minuit)
  hemera_command_test(fit fit ${examples}/fit/voigtian_exponential.toml --toys 2)
endif()
