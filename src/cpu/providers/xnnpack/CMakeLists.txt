strop_library(cpu_xnnpack USES strop_cpu_provider PRIVATE strop::xnnpack)

if(STROP_TRACING)
  add_subdirectory(profiler)
  target_link_libraries(strop_cpu_xnnpack PRIVATE strop_xnnpack_profiler)
endif()
