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
endfunction()

hemera_layer(support)
hemera_layer(kernel USES support)
hemera_layer(device USES kernel PRIVATE TBB::tbb ZLIB::ZLIB ${SLEEF_LIBRARY} ${CMAKE_DL_LIBS})
hemera_layer(model USES kernel)
hemera_layer(io USES kernel PRIVATE ZLIB::ZLIB nlohmann_json::nlohmann_json)
hemera_layer(dispatch USES support PRIVATE TBB::tbb)
hemera_layer(process USES model)
hemera_layer(amplitude USES process)
hemera_layer(phasespace USES process)
hemera_layer(pdf USES kernel PRIVATE yaml-cpp::yaml-cpp)
hemera_layer(integrate USES kernel dispatch)
hemera_layer(evaluate USES amplitude phasespace device dispatch io)
hemera_layer(generate USES amplitude phasespace pdf integrate device io PRIVATE nlohmann_json::nlohmann_json)
hemera_layer(cli USES evaluate generate PRIVATE nlohmann_json::nlohmann_json)

target_compile_definitions(hemera_device PRIVATE HEMERA_BUILD_C_COMPILER="${CMAKE_C_COMPILER}")
target_compile_definitions(hemera_generate PUBLIC HEMERA_VERSION="${PROJECT_VERSION}")
target_include_directories(hemera_generate SYSTEM PRIVATE ${TOML_INCLUDE_DIR})

add_executable(hemera cli/main.cpp)
target_link_libraries(hemera PRIVATE hemera_cli CLI11::CLI11)

# These only handle options, and their libraries take long to optimise.
set_source_files_properties(cli/main.cpp generate/card_reader.cpp generate/card_writer.cpp PROPERTIES COMPILE_OPTIONS -O0)
