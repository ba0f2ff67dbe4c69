find_library(STROP_LIBDEFLATE deflate REQUIRED)

add_subdirectory(providers)

strop_library(cpu
  USES strop_cpu_provider
  PRIVATE strop_cache strop_memory strop_reference strop_cpu_reference strop_cpu_native
          "${STROP_LIBDEFLATE}")
if(STROP_XNNPACK)
  target_link_libraries(strop_cpu PRIVATE strop_cpu_xnnpack)
endif()
