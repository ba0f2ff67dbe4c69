# Under pip, no Makefile has prepared the machine.

# pip should not install system packages, so this only names those that are missing.
execute_process(COMMAND "${PROJECT_SOURCE_DIR}/scripts/install-packages.sh" --check build
  RESULT_VARIABLE lacks_packages ERROR_VARIABLE advice)
if(lacks_packages)
  message(FATAL_ERROR " ${advice}")
endif()

# The Makefile's folder, so that the two share one build.
if(STROP_XNNPACK AND NOT STROP_XNNPACK_PREFIX AND NOT STROP_XNNPACK_SOURCE_DIR)
  set(cache "$ENV{XDG_CACHE_HOME}")
  if(NOT cache)
    set(cache "$ENV{HOME}/.cache")
  endif()
  set(STROP_XNNPACK_PREFIX "${cache}/strop/xnnpack-20241108" CACHE PATH "" FORCE)
  execute_process(COMMAND "${PROJECT_SOURCE_DIR}/scripts/build-xnnpack.sh" "${STROP_XNNPACK_PREFIX}"
    COMMAND_ERROR_IS_FATAL ANY)
endif()
