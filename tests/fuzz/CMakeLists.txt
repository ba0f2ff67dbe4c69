if(NOT STROP_FUZZERS)
  return()
endif()

# Clang leaves the sanitizers' runtime to the program.
target_link_options(strop_shared PRIVATE "LINKER:-z,undefs")

# The fuzzers steer by the branches taken in these, and by the values that the readers compare.
# Kernels are left out: counting there would slow every test and find no new input.
set(readers data formats formats_common lowering npy onnx pt2 tflite runs)
foreach(name IN LISTS readers ITEMS ir passes arithmetic reference cpu mcu mcu_cores npu driver diff
                              report_diff)
  target_compile_options(strop_${name} PRIVATE -fsanitize-coverage=inline-8bit-counters,pc-table)
endforeach()
foreach(name IN LISTS readers)
  target_compile_options(strop_${name} PRIVATE -fsanitize-coverage=trace-cmp)
endforeach()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(fuzz ${sources})
target_include_directories(fuzz PRIVATE ..)
target_link_libraries(fuzz PRIVATE strop_driver strop_report_diff strop_onnx_proto
                                   "${STROP_LIBDEFLATE}")
target_compile_definitions(fuzz PRIVATE STROP_EXAMPLES="${PROJECT_SOURCE_DIR}/examples")
target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
strop_enable_warnings(fuzz)
set_target_properties(fuzz PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
