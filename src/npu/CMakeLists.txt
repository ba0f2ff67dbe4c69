strop_library(npu USES strop_target PRIVATE strop_passes strop_tflite)
