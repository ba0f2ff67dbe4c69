strop_library(passes FOLDERS layout USES strop_ir PRIVATE strop_reference)
