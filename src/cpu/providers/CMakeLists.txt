strop_library(cpu_provider USES strop_target)
target_compile_definitions(strop_cpu_provider PUBLIC STROP_XNNPACK=$<BOOL:${STROP_XNNPACK}>)

add_subdirectory(native)
add_subdirectory(reference)

if(STROP_XNNPACK)
  include("${PROJECT_SOURCE_DIR}/cmake/Xnnpack.cmake")
  add_subdirectory(xnnpack)
  target_link_libraries(strop_cpu_provider PRIVATE strop::pthreadpool)
endif()
