strop_library(diff USES strop_runs)
target_compile_options(strop_diff PRIVATE $<$<CONFIG:Release>:-O2>)
