strop_test(api USES strop_shared)
target_compile_definitions(api_test PRIVATE
  STROP_EXAMPLES="${PROJECT_SOURCE_DIR}/examples" STROP_TRACING=$<BOOL:${STROP_TRACING}>)

if(NOT STROP_TRACING)
  set(bench strop bench "${PROJECT_SOURCE_DIR}/examples/shapes.tflite")
  add_test(NAME bench_without_tracing COMMAND ${bench} --target host --target cortex-m4)
  add_test(NAME trace_without_tracing COMMAND ${bench} --trace -)
  set_tests_properties(trace_without_tracing PROPERTIES
    PASS_REGULAR_EXPRESSION "built with -DSTROP_TRACING=OFF")
endif()
