strop_library(memory USES strop_support)
