#pragma once

#include <onnx.pb.h>

#include <string_view>
#include <unordered_map>

namespace strop::formats::onnx {

/// The `raw_data` of tensors, where it lies in the encoded model.
using RawData = std::unordered_map<const ::onnx::TensorProto*, std::string_view>;

/// Parses as protobuf does, but puts the `raw_data` of the main graph's initializers into `raw`.
/// That is nearly all of a file, and protobuf would copy it. False at damage.
bool parse_without_raw_data(std::string_view bytes, ::onnx::ModelProto& model, RawData& raw);

}  // namespace strop::formats::onnx
