# The standard library and fmt take most of the time that a small file needs to compile.
function(hemera_share_headers target)
  if(NOT HEMERA_SHARE_COMPILATION)
    return()
  elseif(target STREQUAL hemera_support)
    target_precompile_headers(${target} PRIVATE <algorithm> <cmath> <complex> <filesystem> <functional> <map> <memory>
      <mutex> <numeric> <optional> <set> <span> <string> <unordered_map> <vector> <fmt/format.h> <fmt/ranges.h>)
  else()
    target_precompile_headers(${target} REUSE_FROM hemera_support)
  endif()
endfunction()

# One library a folder. A folder sees the headers of the layers that it names, and of theirs, and no others:
# each has an include folder of its own that holds only a link to it.
function(hemera_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "" "USES;PRIVATE")
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(hemera_${name} STATIC ${sources})
  set(include_folder ${PROJECT_BINARY_DIR}/layers/${name})
  file(MAKE_DIRECTORY ${include_folder})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${name} ${include_folder}/${name} SYMBOLIC)
  target_include_directories(hemera_${name} PUBLIC ${include_folder})
  list(TRANSFORM layer_USES PREPEND hemera_)
  target_link_libraries(hemera_${name} PUBLIC ${layer_USES} fmt::fmt PRIVATE ${layer_PRIVATE})
  hemera_share_headers(hemera_${name})
endfunction()

hemera_layer(support PRIVATE ${CMAKE_DL_LIBS})
hemera_layer(kernel USES support)
hemera_layer(device USES kernel PRIVATE TBB::tbb ZLIB::ZLIB ${SLEEF_LIBRARY} ${CMAKE_DL_LIBS})
hemera_layer(gpu USES device PRIVATE TBB::tbb)
hemera_layer(model USES kernel)
hemera_layer(io USES kernel PRIVATE ZLIB::ZLIB nlohmann_json::nlohmann_json)
hemera_layer(dispatch USES device PRIVATE Threads::Threads ZLIB::ZLIB)
hemera_layer(machine USES dispatch gpu PRIVATE TBB::tbb)
hemera_layer(process USES model)
hemera_layer(amplitude USES process)
hemera_layer(phasespace USES process)
hemera_layer(pdf USES kernel PRIVATE yaml-cpp::yaml-cpp)
hemera_layer(integrate USES dispatch)
hemera_layer(evaluate USES amplitude phasespace machine io)
hemera_layer(generate USES amplitude phasespace pdf integrate machine io PRIVATE nlohmann_json::nlohmann_json)
hemera_layer(cli USES evaluate generate PRIVATE nlohmann_json::nlohmann_json)

target_compile_definitions(hemera_device PRIVATE HEMERA_BUILD_C_COMPILER="${CMAKE_C_COMPILER}")
target_compile_definitions(hemera_gpu PRIVATE CL_TARGET_OPENCL_VERSION=120)
target_include_directories(hemera_gpu SYSTEM PRIVATE ${OPENCL_INCLUDE_DIR})
target_compile_definitions(hemera_generate PUBLIC HEMERA_VERSION="${PROJECT_VERSION}")
target_include_directories(hemera_generate SYSTEM PRIVATE ${TOML_INCLUDE_DIR})

add_executable(hemera cli/main.cpp)
target_link_libraries(hemera PRIVATE hemera_cli CLI11::CLI11)

if(MPI_C_FOUND)
  add_library(hemera_mpi MODULE mpi/mpi_network.cpp)
  target_include_directories(hemera_mpi PRIVATE ${PROJECT_BINARY_DIR}/layers/dispatch)
  target_compile_definitions(hemera_mpi PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
  target_link_libraries(hemera_mpi PRIVATE MPI::MPI_C)
  set_target_properties(hemera_mpi PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
  add_dependencies(hemera hemera_mpi)
endif()

# These only handle options, and their libraries take long to optimise.
set_source_files_properties(cli/main.cpp cli/commands.cpp cli/context.cpp cli/hardware_commands.cpp
  generate/card_reader.cpp generate/card_writer.cpp 
  PROPERTIES COMPILE_OPTIONS -O0 SKIP_PRECOMPILE_HEADERS ON)
