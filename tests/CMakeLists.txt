find_package(GTest REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS */*_test.cpp)
add_executable(unit_tests ${sources})
target_include_directories(unit_tests PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(unit_tests PRIVATE HEMERA_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_compile_options(unit_tests PRIVATE -O0)
target_link_libraries(unit_tests PRIVATE hemera_evaluate hemera_generate GTest::gtest_main nlohmann_json::nlohmann_json)

add_test(NAME unit_tests COMMAND unit_tests --gtest_brief=1)
set_tests_properties(unit_tests PROPERTIES ENVIRONMENT HEMERA_CACHE=${PROJECT_BINARY_DIR}/test-cache)

# Prints densities for the comparison with LHAPDF in pdf/test_lhapdf.py.
add_executable(print_pdf pdf/print_pdf.cpp)
target_link_libraries(print_pdf PRIVATE hemera_pdf hemera_device)
