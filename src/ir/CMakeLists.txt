strop_library(ir FOLDERS ops USES strop_support)
