strop_library(npy USES strop_ir PRIVATE strop_formats_common)
