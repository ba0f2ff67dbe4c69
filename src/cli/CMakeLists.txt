find_package(CLI11 REQUIRED)

strop_library(cli USES strop_driver strop_report strop_report_common strop_report_diff
  PRIVATE CLI11::CLI11)
target_compile_definitions(strop_cli PRIVATE STROP_VERSION="${PROJECT_VERSION}")
# CLI11 is large and runs once, so it is kept apart and small.
set_source_files_properties(parser.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
  COMPILE_OPTIONS $<$<NOT:$<CONFIG:>>:-Os>)

if(WIN32)
  add_executable(strop program/windows_main.cpp program/windows.rc)
  target_link_options(strop PRIVATE -municode)
else()
  add_executable(strop program/main.cpp)
endif()
if(STROP_CROSS_PREFIX)
  target_link_libraries(strop PRIVATE strop_cli)
else()
  target_link_libraries(strop PRIVATE strop_shared)
endif()
target_include_directories(strop PRIVATE "${PROJECT_BINARY_DIR}/include/cli")
strop_enable_warnings(strop)
set_target_properties(strop PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
