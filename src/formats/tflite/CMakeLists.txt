strop_library(tflite FOLDERS legalize read write
              USES strop_formats_common
              PRIVATE strop_arithmetic strop_lowering strop_reference)
strop_flatbuffer(strop_tflite tflite.fbs --gen-object-api)
# FlatBuffers then needs only its headers. Its compiled part cannot go into a shared library.
target_compile_definitions(strop_tflite PUBLIC FLATBUFFERS_LOCALE_INDEPENDENT=0)
