#include <onnx.pb.h>

#include <cstring>

#include "formats/onnx/reader.h"
#include "fuzz/fuzzer.h"
#include "fuzz/model.h"

namespace strop::fuzz {
namespace {

namespace proto = ::onnx;

constexpr int kElementTypeCount = 18;

bool parse_onnx(proto::ModelProto& model, std::string_view bytes) {
  return model.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())) &&
         !model.graph().node().empty();
}

void edit_field(google::protobuf::RepeatedField<std::int64_t>& field, Chance& chance) {
  std::vector<std::int64_t> list(field.begin(), field.end());
  chance.edit(list);
  field.Assign(list.begin(), list.end());
}

template <typename Element>
void mutate_element(std::string& bytes, Element (Chance::*change)(Element), Chance& chance) {
  Element element = {};
  if (bytes.size() < sizeof element) return mutate_bytes(bytes);
  char* place = &bytes[chance.below(bytes.size() / sizeof element) * sizeof element];
  std::memcpy(&element, place, sizeof element);
  element = (chance.*change)(element);
  std::memcpy(place, &element, sizeof element);
}

double stored_elements(const proto::TensorProto& tensor) {
  double count = 1;
  for (const std::int64_t size : tensor.dims()) count *= static_cast<double>(size);
  return count;
}

void mutate_constant(proto::TensorProto& tensor, Chance& chance) {
  if (chance.one_in(10)) return tensor.set_data_type(chance.below(kElementTypeCount));
  if (!tensor.has_raw_data()) return edit_field(*tensor.mutable_int64_data(), chance);
  std::string& data = *tensor.mutable_raw_data();
  if (chance.one_in(3)) {
    const double element_size = static_cast<double>(data.size()) / stored_elements(tensor);
    edit_field(*tensor.mutable_dims(), chance);
    const double size = element_size * stored_elements(tensor);
    if (size >= 0 && size < 4096) data.resize(static_cast<size_t>(size));
  } else if (tensor.data_type() == proto::TensorProto::FLOAT) {
    mutate_element(data, &Chance::real, chance);
  } else {
    mutate_element(data, &Chance::integer, chance);
  }
}

void mutate_input(proto::ValueInfoProto& input, Chance& chance) {
  proto::TypeProto::Tensor& type = *input.mutable_type()->mutable_tensor_type();
  if (chance.one_in(5)) return type.set_elem_type(chance.below(kElementTypeCount));
  std::vector<std::int64_t> shape;
  for (const auto& size : type.shape().dim()) shape.push_back(size.dim_value());
  chance.edit(shape);
  type.mutable_shape()->clear_dim();
  for (const std::int64_t size : shape) type.mutable_shape()->add_dim()->set_dim_value(size);
}

void mutate_graph(proto::GraphProto& graph, Chance& chance);

void mutate_attribute(proto::AttributeProto& attribute, Chance& chance) {
  switch (attribute.type()) {
    case proto::AttributeProto::INT: return attribute.set_i(chance.integer(attribute.i()));
    case proto::AttributeProto::INTS: return edit_field(*attribute.mutable_ints(), chance);
    case proto::AttributeProto::FLOAT: return attribute.set_f(chance.real(attribute.f()));
    case proto::AttributeProto::TENSOR: return mutate_constant(*attribute.mutable_t(), chance);
    case proto::AttributeProto::GRAPH: return mutate_graph(*attribute.mutable_g(), chance);
    default: return mutate_bytes(*attribute.mutable_s());
  }
}

// Empty, for an input that is left out, is one of them.
std::string any_value_name(const proto::GraphProto& graph, Chance& chance) {
  std::vector<std::string> names = {""};
  for (const auto& input : graph.input()) names.push_back(input.name());
  for (const auto& constant : graph.initializer()) names.push_back(constant.name());
  for (const auto& node : graph.node())
    names.insert(names.end(), node.output().begin(), node.output().end());
  return chance.among(names);
}

void mutate_node(proto::GraphProto& graph, Chance& chance) {
  static const std::vector<std::string> kOperators = formats::onnx::operator_names();
  proto::NodeProto& node = chance.among(*graph.mutable_node());
  const std::string name = any_value_name(graph, chance);
  switch (chance.below(12)) {
    case 0: return node.set_op_type(chance.among(kOperators));
    case 1: return node.add_input(name);
    case 2: return graph.add_output()->set_name(name);
    case 3:
      if (!node.input().empty()) node.mutable_input()->RemoveLast();
      return;
    case 4:
      if (!node.attribute().empty()) node.mutable_attribute()->RemoveLast();
      return;
    default: break;
  }
  if (!node.attribute().empty() && !chance.one_in(6)) {
    mutate_attribute(chance.among(*node.mutable_attribute()), chance);
  } else if (!node.input().empty()) {
    chance.among(*node.mutable_input()) = name;
  }
}

void mutate_graph(proto::GraphProto& graph, Chance& chance) {
  if (!graph.input().empty() && chance.one_in(3)) {
    mutate_input(chance.among(*graph.mutable_input()), chance);
  } else if (!graph.initializer().empty() && chance.one_in(2)) {
    mutate_constant(chance.among(*graph.mutable_initializer()), chance);
  } else if (!graph.node().empty()) {
    mutate_node(graph, chance);
  }
}

void mutate_onnx(std::string& input, Chance& chance) {
  proto::ModelProto model;
  if (!parse_onnx(model, input)) return mutate_bytes(input);
  if (!model.opset_import().empty() && chance.one_in(20)) {
    model.mutable_opset_import(0)->set_version(6 + chance.below(20));
  } else {
    mutate_graph(*model.mutable_graph(), chance);
  }
  input = model.SerializeAsString();
}

// Feeds the first output of `input` to the nodes of `other`.
void chain_onnx(std::string& input, std::string_view other, Chance& chance) {
  proto::ModelProto model;
  proto::ModelProto tail;
  if (!parse_onnx(model, input) || !parse_onnx(tail, other)) return;
  proto::GraphProto& graph = *model.mutable_graph();
  proto::GraphProto& added = *tail.mutable_graph();
  if (graph.output().empty() || added.input().empty()) return;

  const std::string joint = graph.output(0).name();
  const std::string replaced = added.input(0).name();
  const std::string suffix = std::to_string(graph.node_size());
  const auto rename = [&](std::string& name) {
    if (!name.empty()) name = name == replaced ? joint : name + suffix;
  };
  added.mutable_input()->DeleteSubrange(0, 1);
  for (auto& value : *added.mutable_input()) rename(*value.mutable_name());
  for (auto& value : *added.mutable_output()) rename(*value.mutable_name());
  for (auto& constant : *added.mutable_initializer()) rename(*constant.mutable_name());
  for (auto& node : *added.mutable_node()) {
    std::ranges::for_each(*node.mutable_input(), rename);
    std::ranges::for_each(*node.mutable_output(), rename);
  }
  if (!chance.one_in(4)) graph.clear_output();
  graph.MergeFrom(added);
  input = model.SerializeAsString();
}

}  // namespace

Fuzzer onnx_fuzzer() { return {"onnx", exercise_model, mutate_onnx, chain_onnx}; }

}  // namespace strop::fuzz
