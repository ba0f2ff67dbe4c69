# pip should not install system packages, so this only names those that are missing.
set(lists build)
if(NOT EXISTS "${Python_INCLUDE_DIR}/Python.h")
  list(APPEND lists python)
endif()
execute_process(COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/scripts/install-packages.sh" --check ${lists}
  RESULT_VARIABLE lacks_packages ERROR_VARIABLE advice)
if(lacks_packages)
  message(FATAL_ERROR " ${advice}")
endif()
