# pip puts this file in <environment>/share/cmake/strop, where CMake looks if the environment's
# bin folder is in PATH. On Windows, name the environment in CMAKE_PREFIX_PATH.
if(NOT TARGET strop::program)
  set(_strop_program bin/strop)
  if(CMAKE_HOST_WIN32)
    set(_strop_program Scripts/strop.exe)
  endif()
  get_filename_component(_strop_program "${CMAKE_CURRENT_LIST_DIR}/../../../${_strop_program}" ABSOLUTE)
  add_executable(strop::program IMPORTED)
  set_target_properties(strop::program PROPERTIES IMPORTED_LOCATION "${_strop_program}")
endif()
