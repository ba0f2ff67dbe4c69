#include "formats/onnx/outline.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/wire_format_lite.h>
#include <onnx.pb.h>

#include <algorithm>
#include <array>

#include "formats/lowering/unrolling.h"
#include "support/text.h"

namespace strop::formats::onnx {
namespace {

using google::protobuf::internal::WireFormatLite;
using google::protobuf::io::CodedInputStream;

// Protobuf itself stops at 100 messages, and a subgraph takes three.
static_assert(3 * kMaxNesting < 100);

constexpr size_t kMaxRecords = 32 * limits::kMaxNodes;

enum class Message { Model, Function, Graph, Node, Attribute };

struct Containment {
  Message outer;
  int field;
  Message inner;
};

constexpr auto kContainments = std::to_array<Containment>({
    {Message::Model, ::onnx::ModelProto::kGraphFieldNumber, Message::Graph},
    {Message::Model, ::onnx::ModelProto::kFunctionsFieldNumber, Message::Function},
    {Message::Function, ::onnx::FunctionProto::kNodeFieldNumber, Message::Node},
    {Message::Function, kFunctionDefaultsField, Message::Attribute},
    {Message::Graph, ::onnx::GraphProto::kNodeFieldNumber, Message::Node},
    {Message::Node, ::onnx::NodeProto::kAttributeFieldNumber, Message::Attribute},
    {Message::Attribute, ::onnx::AttributeProto::kGFieldNumber, Message::Graph},
    {Message::Attribute, ::onnx::AttributeProto::kGraphsFieldNumber, Message::Graph},
});

class OutlineChecker {
 public:
  explicit OutlineChecker(std::string_view bytes)
      : stream_(reinterpret_cast<const std::uint8_t*>(bytes.data()),
                static_cast<int>(bytes.size())) {}

  /// False at damage.
  bool walk(Message message, int depth) {
    while (const std::uint32_t tag = stream_.ReadTag()) {
      const bool is_record =
          WireFormatLite::GetTagWireType(tag) == WireFormatLite::WIRETYPE_LENGTH_DELIMITED;
      if (is_record) count_record();
      const auto* entry = std::ranges::find_if(kContainments, [&](const Containment& each) {
        return each.outer == message && each.field == WireFormatLite::GetTagFieldNumber(tag);
      });
      const bool is_sound = is_record && entry != kContainments.end()
                                ? enter(*entry, depth)
                                : WireFormatLite::SkipField(&stream_, tag);
      if (!is_sound) return false;
    }
    return stream_.ConsumedEntireMessage();
  }

 private:
  void count_record() {
    if (++records_ <= kMaxRecords) return;
    limits::exceed(
        "it has more than {} tensors, names and attributes, which is the limit. Split the model",
        with_commas(kMaxRecords));
  }

  bool enter(const Containment& entry, int depth) {
    if (entry.inner == Message::Node) limits::check_node_count(++nodes_);
    if (entry.outer == Message::Attribute) Nesting::check(++depth);
    int length = 0;
    if (!stream_.ReadVarintSizeAsInt(&length)) return false;
    const CodedInputStream::Limit outer_end = stream_.PushLimit(length);
    const bool is_sound = walk(entry.inner, depth);
    stream_.PopLimit(outer_end);
    return is_sound;
  }

  CodedInputStream stream_;
  size_t nodes_ = 0;
  size_t records_ = 0;
};

}  // namespace

void check_outline(std::string_view bytes) {
  if (bytes.size() > INT_MAX) {
    limits::exceed("it takes {}; the limit for an ONNX file is 2 GiB. Save it with external data",
                   format_bytes(std::ssize(bytes)));
  }
  OutlineChecker(bytes).walk(Message::Model, 0);
}

std::vector<std::string> records_of(std::string_view message, int number) {
  CodedInputStream stream(reinterpret_cast<const std::uint8_t*>(message.data()),
                          static_cast<int>(message.size()));
  std::vector<std::string> records;
  while (const std::uint32_t tag = stream.ReadTag()) {
    const bool is_wanted =
        tag == WireFormatLite::MakeTag(number, WireFormatLite::WIRETYPE_LENGTH_DELIMITED);
    const bool is_sound = is_wanted ? WireFormatLite::ReadBytes(&stream, &records.emplace_back())
                                    : WireFormatLite::SkipField(&stream, tag);
    if (!is_sound) break;
  }
  return records;
}

}  // namespace strop::formats::onnx
