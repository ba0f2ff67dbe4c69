# From version 22 on protobuf needs Abseil, which only its own package knows. Debian's has none.
find_package(Protobuf CONFIG QUIET)
if(NOT Protobuf_FOUND)
  find_package(Protobuf REQUIRED)
endif()
find_file(STROP_ONNX_PROTO onnx/onnx.proto REQUIRED)

# ONNX's own library loads all of protobuf, which every command would pay for as it starts. Classes
# generated from its schema need only the lite runtime.
add_library(strop_onnx_proto STATIC)
set(generated "${CMAKE_CURRENT_BINARY_DIR}/generated")
file(MAKE_DIRECTORY "${generated}")
protobuf_generate(TARGET strop_onnx_proto PROTOS "${STROP_ONNX_PROTO}" APPEND_PATH
                  PROTOC_OUT_DIR "${generated}")
set_target_properties(strop_onnx_proto PROPERTIES UNITY_BUILD OFF)
target_include_directories(strop_onnx_proto SYSTEM PUBLIC "${generated}")
target_link_libraries(strop_onnx_proto PUBLIC protobuf::libprotobuf-lite)

strop_library(onnx FOLDERS operators USES strop_formats_common
  PRIVATE strop_lowering strop_onnx_proto)
