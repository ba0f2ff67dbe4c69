strop_library(api USES strop_driver)

# One shared library holds everything, the command line too, so that what we install has a single
# copy of XNNPACK and its thread pool.
add_library(strop_shared SHARED $<TARGET_OBJECTS:strop_api> $<TARGET_OBJECTS:strop_cli>)
add_library(strop::strop ALIAS strop_shared)
target_link_libraries(strop_shared PRIVATE strop_api strop_cli)
target_include_directories(strop_shared INTERFACE
  "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>"
  "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
target_compile_features(strop_shared INTERFACE cxx_std_20)
# PyTorch exports its own XNNPACK, which must never meet ours.
target_link_options(strop_shared PRIVATE "LINKER:--exclude-libs,ALL" "LINKER:--no-undefined")
set_target_properties(strop_shared PROPERTIES
  OUTPUT_NAME strop
  EXPORT_NAME strop
  SOVERSION ${PROJECT_VERSION_MAJOR}
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
