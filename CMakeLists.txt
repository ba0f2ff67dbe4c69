cmake_minimum_required(VERSION 3.25)
project(strop VERSION 0.1.0 LANGUAGES C CXX)

option(STROP_XNNPACK "Build the XNNPACK provider" ON)
option(STROP_TRACING "Build tracing and the XNNPACK profiler" ON)
option(STROP_PYTHON "Build the Python package" OFF)
option(STROP_TESTS "Build the C++ tests" OFF)
option(STROP_FUZZERS "With the tests, build the fuzzers; needs Clang and its sanitizers" OFF)
option(STROP_WERROR "Treat warnings as errors" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)

include(GNUInstallDirs)
include(cmake/Library.cmake)
if(SKBUILD)
  include(cmake/Pip.cmake)
endif()

find_package(fmt REQUIRED)
find_package(Threads REQUIRED)

strop_add_folders(src)
add_subdirectory(bench)
include(cmake/Install.cmake)

if(STROP_PYTHON)
  add_subdirectory(python)
endif()

if(STROP_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
