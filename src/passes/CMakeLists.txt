strop_library(passes FOLDERS channels layout USES strop_ir PRIVATE strop_reference)
