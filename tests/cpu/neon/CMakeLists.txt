# The native kernels' property test for 64-bit Arm, which `make test-neon` runs under QEMU. It is a
# project of its own, of only those folders that need no compiled library.
cmake_minimum_required(VERSION 3.25)
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)
project(strop_neon LANGUAGES CXX)
cmake_path(SET PROJECT_SOURCE_DIR NORMALIZE "${CMAKE_CURRENT_SOURCE_DIR}/../../..")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_UNITY_BUILD ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
set(STROP_XNNPACK OFF)
set(STROP_TRACING OFF)
set(STROP_WERROR ON)
include("${PROJECT_SOURCE_DIR}/cmake/Library.cmake")

find_package(Threads REQUIRED)
add_library(fmt::fmt INTERFACE IMPORTED)
target_compile_definitions(fmt::fmt INTERFACE FMT_HEADER_ONLY)

set(GTEST_SOURCE_DIR /usr/src/googletest/googletest CACHE PATH "GoogleTest's sources")
add_library(gtest STATIC
  "${GTEST_SOURCE_DIR}/src/gtest-all.cc" "${GTEST_SOURCE_DIR}/src/gtest_main.cc")
target_include_directories(gtest PRIVATE "${GTEST_SOURCE_DIR}")
target_include_directories(gtest SYSTEM PUBLIC "${GTEST_SOURCE_DIR}/include")
add_library(GTest::gtest ALIAS gtest)

foreach(folder src/support src/ir src/results src/target src/arithmetic src/reference
               src/cpu/providers tests/testing)
  add_subdirectory("${PROJECT_SOURCE_DIR}/${folder}" "${folder}" EXCLUDE_FROM_ALL)
endforeach()

file(GLOB samples CONFIGURE_DEPENDS ../*samples.cpp)
add_executable(neon_test
  ../native_test.cpp ../models.cpp ${samples} "${PROJECT_SOURCE_DIR}/src/cpu/trial.cpp")
target_link_libraries(neon_test PRIVATE strop_cpu_native strop_reference strop_testing)
