# A project of its own:  cmake -S . -B build -DCMAKE_PREFIX_PATH=WHERE_HEMERA_IS && cmake --build build
cmake_minimum_required(VERSION 3.20)
project(HemeraExamples LANGUAGES CXX)

find_package(Hemera REQUIRED)
add_executable(amplitude amplitude.cpp)
target_link_libraries(amplitude PRIVATE Hemera::Hemera)

find_package(TBB QUIET)
if(TBB_FOUND)
  add_executable(overlap overlap.cpp)
  target_compile_options(overlap PRIVATE -O2)
  target_link_libraries(overlap PRIVATE Hemera::Hemera TBB::tbb)
endif()
