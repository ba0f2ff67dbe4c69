# pip puts this file in <environment>/share/cmake/strop, where CMake looks if the environment's
# bin folder is in PATH.
if(NOT TARGET strop::program)
  get_filename_component(_strop_program "${CMAKE_CURRENT_LIST_DIR}/../../../bin/strop" ABSOLUTE)
  add_executable(strop::program IMPORTED)
  set_target_properties(strop::program PROPERTIES IMPORTED_LOCATION "${_strop_program}")
endif()
