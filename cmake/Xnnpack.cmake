# Defines strop::xnnpack, strop::pthreadpool and strop::xnnpack_internal (the internal headers),
# from a prefix that scripts/build-xnnpack.sh filled, or from XNNPACK's source folder.
include_guard(GLOBAL)

foreach(name xnnpack xnnpack_internal pthreadpool)
  add_library(strop::${name} INTERFACE IMPORTED GLOBAL)
endforeach()
target_link_libraries(strop::xnnpack_internal INTERFACE strop::xnnpack)

function(strop_use_xnnpack_source source)
  if(NOT EXISTS "${source}/include/xnnpack.h")
    message(FATAL_ERROR "STROP_XNNPACK_SOURCE_DIR: ${source} has no include/xnnpack.h.")
  endif()
  # Its files reuse static names, and its assembly is for compilers with extensions.
  set(CMAKE_UNITY_BUILD OFF)
  set(CMAKE_CXX_EXTENSIONS ON)
  set(CMAKE_POLICY_DEFAULT_CMP0077 NEW)
  set(XNNPACK_LIBRARY_TYPE static CACHE STRING "")
  foreach(option BUILD_TESTS BUILD_BENCHMARKS BUILD_ALL_MICROKERNELS ENABLE_KLEIDIAI)
    set(XNNPACK_${option} OFF CACHE BOOL "")
  endforeach()
  add_subdirectory("${source}" "${PROJECT_BINARY_DIR}/xnnpack" EXCLUDE_FROM_ALL SYSTEM)
  target_link_libraries(strop::pthreadpool INTERFACE pthreadpool)
  target_link_libraries(strop::xnnpack INTERFACE XNNPACK strop::pthreadpool)
  target_include_directories(strop::xnnpack_internal INTERFACE "${source}/src")
endfunction()

function(strop_use_xnnpack_prefix prefix)
  target_include_directories(strop::pthreadpool INTERFACE "${prefix}/include")
  target_link_libraries(strop::pthreadpool INTERFACE
    "${prefix}/lib/libpthreadpool.a" Threads::Threads)
  set(cpuinfo "${prefix}/lib/libcpuinfo.a")
  if(NOT EXISTS "${cpuinfo}")
    set(cpuinfo "${prefix}/lib/libcpuinfo.so.0")
    install(FILES "${cpuinfo}" DESTINATION "${CMAKE_INSTALL_LIBDIR}/strop")
  endif()
  target_link_libraries(strop::xnnpack INTERFACE
    "${prefix}/lib/libXNNPACK.a" "${prefix}/lib/libmicrokernels-prod.a" strop::pthreadpool
    "${cpuinfo}")
  target_include_directories(strop::xnnpack_internal INTERFACE "${prefix}/internal")
endfunction()

if(STROP_XNNPACK_SOURCE_DIR)
  strop_use_xnnpack_source("${STROP_XNNPACK_SOURCE_DIR}")
elseif(EXISTS "${STROP_XNNPACK_PREFIX}/lib/libXNNPACK.a")
  strop_use_xnnpack_prefix("${STROP_XNNPACK_PREFIX}")
else()
  message(FATAL_ERROR
    "XNNPACK was not found. Run scripts/build-xnnpack.sh DIR and pass -DSTROP_XNNPACK_PREFIX=DIR, "
    "or pass -DSTROP_XNNPACK_SOURCE_DIR=/path/to/XNNPACK, or do without: -DSTROP_XNNPACK=OFF.")
endif()
