strop_library(cpu_native FOLDERS float32 int8 movement USES strop_cpu_provider PRIVATE strop_arithmetic)
# Packing weights is most of the time to a first result.
target_compile_options(strop_cpu_native PRIVATE $<$<CONFIG:Release>:-O2>)

# Only Highway's headers are used: its library times the clock when it is loaded. Its
# assertions call that library, so they are off.
find_path(STROP_HIGHWAY_INCLUDE_DIR hwy/highway.h REQUIRED)
file(GLOB simd_sources CONFIGURE_DEPENDS simd/*.cpp)

# Compiles simd/ once more, for one of Highway's targets. No -m flag is passed: Highway marks the
# functions in its target's namespace, so no shared inline function can pick up new instructions.
function(strop_add_instruction_set target)
  string(TOLOWER "strop_simd_${target}" name)
  add_library(${name} OBJECT ${simd_sources})
  target_compile_definitions(${name} PRIVATE
    HWY_COMPILE_ONLY_STATIC HWY_BASELINE_TARGETS=HWY_${target} HWY_DISABLE_PCLMUL_AES
    HWY_IS_DEBUG_BUILD=0)
  target_include_directories(${name} PRIVATE
    "${PROJECT_SOURCE_DIR}/src" "${PROJECT_SOURCE_DIR}/include")
  target_include_directories(${name} SYSTEM PRIVATE "${STROP_HIGHWAY_INCLUDE_DIR}")
  target_compile_options(${name} PRIVATE $<$<CONFIG:Release>:-O2>)
  strop_enable_warnings(${name})
  target_sources(strop_cpu_native PRIVATE $<TARGET_OBJECTS:${name}>)
endfunction()

if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
  strop_add_instruction_set(AVX3)
  strop_add_instruction_set(AVX2)
  strop_add_instruction_set(SSE4)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
  strop_add_instruction_set(NEON)
endif()
