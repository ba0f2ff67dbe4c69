find_package(FlatBuffers CONFIG REQUIRED)
strop_library(tflite FOLDERS lower read write
              USES strop_formats_common flatbuffers::flatbuffers PRIVATE strop_reference)
strop_flatbuffer(strop_tflite tflite.fbs --gen-object-api)
