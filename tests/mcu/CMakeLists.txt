strop_test(mcu SHARDS 4 FOLDERS isa kernels measure plan size timing
           USES strop_mcu_cores strop_mcu_dsp)

add_executable(simulate_c simulate/main.cpp)
target_link_libraries(simulate_c PRIVATE strop_mcu_cores)
strop_enable_warnings(simulate_c)
set_target_properties(simulate_c PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
