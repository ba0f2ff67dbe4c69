#include <onnx.pb.h>

#include <charconv>
#include <deque>

#include "formats/common/inputs.h"
#include "formats/lowering/refusal.h"
#include "formats/onnx/inliner.h"
#include "formats/onnx/lean_parsing.h"
#include "formats/onnx/model.h"
#include "formats/onnx/node_order.h"
#include "formats/onnx/outline.h"
#include "support/mapped_pages.h"

namespace strop::formats::onnx {
namespace {

namespace proto = ::onnx;

bool is_default_domain(const std::string& domain) { return domain.empty() || domain == "ai.onnx"; }

template <typename Field>
auto to_vector(const Field& field) {
  return std::vector<typename Field::value_type>(field.begin(), field.end());
}

template <typename Elements>
std::span<const std::byte> bytes_of(const Elements& elements) {
  return std::as_bytes(std::span(elements.data(), elements.size()));
}

size_t parse_byte_count(const std::string& text) {
  size_t count = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  require(error == std::errc() && *end == '\0', "'{}' is not a number of bytes", text);
  return count;
}

DeclaredType parse_type(const proto::TypeProto& type) {
  if (type.has_sequence_type()) return {{"sequence"}};
  if (type.has_optional_type()) return {{"optional"}};
  if (!type.has_tensor_type()) return {{"map or sparse tensor"}};

  DeclaredType declared = {element_type(type.tensor_type().elem_type())};
  if (!type.tensor_type().has_shape()) return declared;
  declared.shape.emplace();
  for (const auto& size : type.tensor_type().shape().dim()) {
    declared.shape->push_back(size.has_dim_value() ? size.dim_value() : kDynamicSize);
  }
  return declared;
}

// "domain.Name:overload", without the parts that are the default.
std::string operator_name(const std::string& domain, const std::string& name,
                          const std::vector<std::string>& overloads) {
  const bool is_overload = !overloads.empty() && !overloads.back().empty();
  return (is_default_domain(domain) ? "" : domain + ".") + name +
         (is_overload ? ":" + overloads.back() : "");
}

// 0 unless the default domain is among `imports`.
template <typename Imports>
std::int64_t default_opset(const Imports& imports) {
  std::int64_t version = 0;
  for (const proto::OperatorSetIdProto& import : imports) {
    if (is_default_domain(import.domain())) version = import.version();
  }
  return version;
}

// The messages that tensors point into.
struct Messages {
  proto::ModelProto model;
  std::deque<proto::AttributeProto> function_defaults;
};

class ProtoParser {
 public:
  /// Tensors keep `messages` alive, or `file`, in which `raw` lies.
  ProtoParser(std::shared_ptr<Messages> messages, MappedFile file, RawData raw,
              ExternalData external)
      : owner_(std::move(messages)),
        file_(std::move(file)),
        raw_(std::move(raw)),
        external_(std::move(external)) {}

  OnnxGraph parse_graph(const proto::GraphProto& source) {
    OnnxGraph graph;
    for (const proto::TensorProto& tensor : source.initializer()) {
      graph.initializers.emplace(tensor.name(), parse_tensor(tensor));
      if (tensor.string_data_size() > 0) {
        graph.texts[tensor.name()] = {to_vector(tensor.dims()), to_vector(tensor.string_data())};
      }
    }
    for (const proto::SparseTensorProto& tensor : source.sparse_initializer()) {
      graph.initializers.emplace(tensor.values().name(), Unreadable{"it is sparse"});
    }
    for (const proto::ValueInfoProto& input : source.input()) {
      if (!graph.initializers.contains(input.name())) graph.inputs.push_back(input.name());
    }
    for (const proto::ValueInfoProto& output : source.output()) {
      graph.outputs.push_back(output.name());
    }
    for (const auto* values : {&source.input(), &source.output(), &source.value_info()}) {
      for (const auto& value : *values) graph.types.emplace(value.name(), parse_type(value.type()));
    }
    graph.nodes = parse_nodes(source.node());
    return graph;
  }

  OnnxFunctions parse_functions() {
    OnnxFunctions functions;
    for (const proto::FunctionProto& source : owner_->model.functions()) {
      const std::string encoded = source.SerializeAsString();
      const std::string name = operator_name(source.domain(), source.name(),
                                             records_of(encoded, kFunctionOverloadField));
      OnnxFunction function = {
          {to_vector(source.input()), to_vector(source.output()), parse_nodes(source.node())}};
      for (const std::string& record : records_of(encoded, kFunctionDefaultsField)) {
        proto::AttributeProto& fallback = owner_->function_defaults.emplace_back();
        require(fallback.ParseFromString(record), "the function {} is damaged", name);
        function.defaults.emplace(fallback.name(), parse_attribute(fallback));
      }
      require(functions.emplace(name, std::move(function)).second,
              "the function {} is defined twice", name);
    }
    return functions;
  }

  const ExternalData& external() const { return external_; }

 private:
  std::vector<OnnxNode> parse_nodes(
      const google::protobuf::RepeatedPtrField<proto::NodeProto>& sources) {
    std::vector<OnnxNode> nodes;
    for (const proto::NodeProto& source : sources) nodes.push_back(parse_node(source));
    sort_nodes(nodes);
    return nodes;
  }

  OnnxNode parse_node(const proto::NodeProto& source) {
    OnnxNode node = {source.name(), source.op_type(), to_vector(source.input()),
                     to_vector(source.output())};
    if (node.name.empty() && !node.outputs.empty()) node.name = node.outputs.front();
    const bool may_call = owner_->model.functions_size() > 0;
    node.op =
        operator_name(source.domain(), node.op,
                      records_of(may_call ? source.SerializeAsString() : "", kNodeOverloadField));
    for (const proto::AttributeProto& attribute : source.attribute()) {
      if (!attribute.ref_attr_name().empty()) {
        node.references.emplace(attribute.name(), attribute.ref_attr_name());
        continue;
      }
      require(node.attributes.emplace(attribute.name(), parse_attribute(attribute)).second,
              "{} '{}' has the attribute '{}' twice", node.op, node.name, attribute.name());
    }
    return node;
  }

  Attribute parse_attribute(const proto::AttributeProto& source) {
    using Kind = proto::AttributeProto;
    switch (source.type()) {
      case Kind::INT: return std::vector{source.i()};
      case Kind::INTS: return to_vector(source.ints());
      case Kind::FLOAT: return std::vector{source.f()};
      case Kind::FLOATS: return to_vector(source.floats());
      case Kind::STRING: return std::vector{source.s()};
      case Kind::STRINGS: return to_vector(source.strings());
      case Kind::GRAPH: return std::make_shared<const OnnxGraph>(parse_graph(source.g()));
      case Kind::TENSOR:
        return std::visit([](auto held) { return Attribute(held); }, parse_tensor(source.t()));
      default: return Unreadable{fmt::format("its '{}' is of an unsupported kind", source.name())};
    }
  }

  std::variant<StoredTensor, Unreadable> parse_tensor(const proto::TensorProto& source) {
    try {
      return parse_elements(source, element_type(source.data_type()), to_vector(source.dims()));
    } catch (const Refusal& refusal) {
      return Unreadable{refusal.what()};
    } catch (const Error& error) {
      fail("tensor '{}': {}", source.name(), error.what());
    }
  }

  StoredTensor parse_elements(const proto::TensorProto& source, const StoredType& type,
                              const Shape& shape) {
    const TensorType in_graph = {type.in_graph(), shape};
    if (source.data_location() == proto::TensorProto::EXTERNAL) {
      return parse_external(source, type, shape);
    }
    if (const auto raw = raw_.find(&source); raw != raw_.end()) {
      StoredTensor tensor = decode(type, shape, bytes_of(raw->second), file_.owner());
      release_mapped_pages(bytes_of(raw->second));  // What lies misaligned has been copied.
      return tensor;
    }
    if (source.has_raw_data()) return decode(type, shape, bytes_of(source.raw_data()), owner_);

    switch (source.data_type()) {
      case proto::TensorProto::FLOAT: return decode(type, shape, bytes_of(source.float_data()));
      case proto::TensorProto::DOUBLE: return decode(type, shape, bytes_of(source.double_data()));
      case proto::TensorProto::INT64: return decode(type, shape, bytes_of(source.int64_data()));
      default: break;
    }
    // Each narrower element takes up an int32, and a 16-bit float is there as its bits.
    const auto& wide = source.int32_data();
    if (in_graph.is_float32()) {
      return decode(type, shape, bytes_of(std::vector<std::uint16_t>(wide.begin(), wide.end())));
    }
    return {type,
            tensor_of_integers(in_graph, std::vector<std::int64_t>(wide.begin(), wide.end()))};
  }

  StoredTensor parse_external(const proto::TensorProto& source, const StoredType& type,
                              const Shape& shape) {
    validate({type.in_graph(), shape});
    std::string location;
    size_t offset = 0;
    size_t length = element_count(shape) * type.element_size();
    for (const proto::StringStringEntryProto& entry : source.external_data()) {
      if (entry.key() == "location") location = entry.value();
      if (entry.key() == "offset") offset = parse_byte_count(entry.value());
      if (entry.key() == "length") length = parse_byte_count(entry.value());
    }
    const MappedFile& file = external_.open(location);
    require(offset <= file.bytes().size() && length <= file.bytes().size() - offset,
            "its data runs past the end of '{}'. Copy that file again", location);
    return decode(type, shape, file.bytes().subspan(offset, length), file.owner());
  }

  std::shared_ptr<Messages> owner_;
  MappedFile file_;
  RawData raw_;
  ExternalData external_;
};

}  // namespace

OnnxModel parse_model(const MappedFile& file, ExternalData external) {
  check_outline(file.text());
  const auto messages = std::make_shared<Messages>();
  proto::ModelProto& source = messages->model;
  RawData raw;
  const bool is_whole = parse_without_raw_data(file.text(), source, raw) && source.has_graph() &&
                        source.opset_import_size() > 0;
  require(is_whole, "the ONNX model is damaged or cut short. Export or download it again");

  ProtoParser parser(messages, file, std::move(raw), std::move(external));
  OnnxModel model = {parser.parse_graph(source.graph()), default_opset(source.opset_import())};
  inline_functions(model.graph, parser.parse_functions());
  model.data_files = parser.external().opened();
  // ONNX demands that each operator means the same in the model's opset and in its function's.
  for (const proto::FunctionProto& function : source.functions()) {
    if (model.opset == 0) model.opset = default_opset(function.opset_import());
  }
  return model;
}

}  // namespace strop::formats::onnx
