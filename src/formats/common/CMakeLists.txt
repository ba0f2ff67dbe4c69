strop_library(formats_common USES strop_ir)
