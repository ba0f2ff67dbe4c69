strop_library(driver
  USES strop_target strop_formats strop_passes strop_quantize strop_reference strop_cpu
       strop_cortex_m strop_npu strop_runs strop_report)

# Scaffolding for the folders that have only their header so far.
foreach(folder npu quantize runs)
  if(NOT EXISTS "${PROJECT_SOURCE_DIR}/src/${folder}/CMakeLists.txt")
    add_library(strop_${folder} INTERFACE)
    file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/include/${folder}")
    file(CREATE_LINK "${PROJECT_SOURCE_DIR}/src/${folder}" "${PROJECT_BINARY_DIR}/include/${folder}/${folder}" SYMBOLIC)
    target_include_directories(strop_${folder} INTERFACE "${PROJECT_BINARY_DIR}/include/${folder}")
    set_property(SOURCE pending.cpp APPEND PROPERTY COMPILE_DEFINITIONS PENDING_${folder})
  endif()
endforeach()
