# Under pip, no Makefile has prepared the machine.

# pip should not install system packages, so this only names those that are missing.
execute_process(COMMAND "${PROJECT_SOURCE_DIR}/scripts/install-packages.sh" --check build
  RESULT_VARIABLE lacks_packages ERROR_VARIABLE advice)
if(lacks_packages)
  message(FATAL_ERROR " ${advice}")
endif()

if(NOT "$ENV{XNNPACK_SOURCE_DIR}" STREQUAL "")
  set(STROP_XNNPACK_SOURCE_DIR "$ENV{XNNPACK_SOURCE_DIR}" CACHE PATH "")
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
