#include "formats/onnx/lean_parsing.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/wire_format_lite.h>

namespace strop::formats::onnx {
namespace {

using google::protobuf::MessageLite;
using google::protobuf::internal::WireFormatLite;
using google::protobuf::io::CodedInputStream;

CodedInputStream stream_of(std::string_view bytes) {
  return CodedInputStream(reinterpret_cast<const std::uint8_t*>(bytes.data()),
                          static_cast<int>(bytes.size()));
}

bool merge_into(MessageLite& message, std::string_view fields) {
  CodedInputStream stream = stream_of(fields);
  return message.MergeFromCodedStream(&stream) && stream.ConsumedEntireMessage();
}

// Gives each record of field `number` to `take`, and merges the fields around them into `message`.
// Protobuf defines a message as the merger of its fields, so nothing else changes.
template <typename Take>
bool parse_around(std::string_view bytes, MessageLite& message, int number, const Take& take) {
  CodedInputStream stream = stream_of(bytes);
  size_t merged = 0;
  for (size_t start = 0; start < bytes.size(); start = stream.CurrentPosition()) {
    const std::uint32_t tag = stream.ReadTag();
    if (tag != WireFormatLite::MakeTag(number, WireFormatLite::WIRETYPE_LENGTH_DELIMITED)) {
      if (!WireFormatLite::SkipField(&stream, tag)) return false;
      continue;
    }
    int length = 0;
    if (!stream.ReadVarintSizeAsInt(&length) || !stream.Skip(length)) return false;
    const size_t end = stream.CurrentPosition();
    if (!merge_into(message, bytes.substr(merged, start - merged)) ||
        !take(bytes.substr(end - length, length))) {
      return false;
    }
    merged = end;
  }
  return merge_into(message, bytes.substr(merged));
}

}  // namespace

bool parse_without_raw_data(std::string_view bytes, ::onnx::ModelProto& model, RawData& raw) {
  const auto take_initializer = [&](std::string_view record) {
    ::onnx::TensorProto& tensor = *model.mutable_graph()->add_initializer();
    return parse_around(record, tensor, ::onnx::TensorProto::kRawDataFieldNumber,
                        [&](std::string_view data) {
                          raw[&tensor] = data;
                          return true;
                        });
  };
  const auto take_graph = [&](std::string_view record) {
    return parse_around(record, *model.mutable_graph(), ::onnx::GraphProto::kInitializerFieldNumber,
                        take_initializer);
  };
  return parse_around(bytes, model, ::onnx::ModelProto::kGraphFieldNumber, take_graph);
}

}  // namespace strop::formats::onnx
