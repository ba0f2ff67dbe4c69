strop_library(cortex_m
  FOLDERS bench c kernels kernels/* plan
  USES strop_target strop_memory strop_reference)
include(bench/embed.cmake)
