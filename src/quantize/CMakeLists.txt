strop_library(quantize USES strop_ir strop_target PRIVATE strop_reference)
