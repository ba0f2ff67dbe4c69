find_package(FlatBuffers CONFIG REQUIRED)
strop_library(tflite FOLDERS read USES strop_formats_common flatbuffers::flatbuffers)
strop_flatbuffer(strop_tflite tflite.fbs --gen-object-api)
