# find_package(strop) gives strop::program, strop_add_model(), and, unless the project is being
# cross-compiled or strop came from pip, the C++ library strop::strop.
include("${CMAKE_CURRENT_LIST_DIR}/strop-program.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/strop-add-model.cmake")
if(NOT CMAKE_CROSSCOMPILING)
  include("${CMAKE_CURRENT_LIST_DIR}/strop-library.cmake" OPTIONAL)
endif()
