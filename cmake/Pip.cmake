# Under pip, no Makefile has built XNNPACK.

if(NOT "$ENV{XNNPACK_SOURCE_DIR}" STREQUAL "")
  set(STROP_XNNPACK_SOURCE_DIR "$ENV{XNNPACK_SOURCE_DIR}" CACHE PATH "" FORCE)
endif()

# The Makefile's folder, so that the two share one build.
if(STROP_XNNPACK AND NOT STROP_XNNPACK_PREFIX AND NOT STROP_XNNPACK_SOURCE_DIR)
  set(cache "$ENV{XDG_CACHE_HOME}")
  if(NOT cache)
    set(cache "$ENV{HOME}/.cache")
  endif()
  set(prefix "${cache}/strop/xnnpack-20241108")
  execute_process(COMMAND "${PROJECT_SOURCE_DIR}/scripts/build-xnnpack.sh" "${prefix}"
    COMMAND_ERROR_IS_FATAL ANY)
  if(EXISTS "${prefix}/complete")
    set(STROP_XNNPACK_PREFIX "${prefix}" CACHE PATH "" FORCE)
  else()
    set(STROP_XNNPACK OFF)
  endif()
endif()
