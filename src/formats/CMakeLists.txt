strop_add_folders(.)
strop_library(formats USES strop_npy strop_onnx strop_pt2 strop_tflite)
