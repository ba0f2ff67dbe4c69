#include "formats/tflite/reader.h"

#include <algorithm>
#include <utility>

#include "formats/common/inputs.h"
#include "formats/tflite/read/cut.h"
#include "formats/tflite/read/sources.h"
#include "formats/tflite/read/translations.h"
#include "formats/tflite/read/unsigned.h"
#include "ir/limits.h"
#include "ir/ops/unsupported.h"
#include "support/error.h"

namespace strop::formats::tflite {
namespace {

const Translations& all_translations() {
  static const Translations all = [] {
    Translations merged;
    for (const auto family :
         {buffer_translations, control_flow_translations, elementwise_translations,
          front_end_translations, layer_translations, list_translations, lstm_translations,
          movement_translations, reduction_translations, selection_translations, shape_translations,
          signal_translations, slice_translations, spatial_translations, state_translations,
          svdf_translations}) {
      merged.merge(family());
    }
    return merged;
  }();
  return all;
}

// Such a tensor is read as float32, which is right only for weights.
void refuse_16_bit_floats(const fb::Tensor& tensor) {
  require(tensor.type() != fb::ElementType::FLOAT16 && tensor.type() != fb::ElementType::BFLOAT16,
          "computing in 16-bit floats is not supported. Export the model in float32");
}

DeclaredInput declare_input(const Scope& scope, const Port& port) {
  const fb::Tensor& tensor = scope.tensor(port.tensor);
  DeclaredInput input = {port.name};
  with_context(fmt::format("input '{}'", input.name), [&] {
    refuse_16_bit_floats(tensor);
    input.type = port_type_of(tensor);
    require(!input.type.is_quantized() || !input.type.quantization->is_per_channel(),
            "it has a scale per channel");
  });
  if (is_dynamic(tensor)) {
    input.default_shape = std::exchange(input.type.shape, integers_of(tensor.shape_signature()));
  }
  return input;
}

/// `pins`, with those that name an input's tensor under the input's name instead.
template <typename Pin>
std::map<std::string, Pin> by_input_name(const std::map<std::string, Pin>& pins,
                                         const Signature& signature, std::string_view flag) {
  std::map<std::string, Pin> renamed;
  for (const auto& [given, pin] : pins) {
    const std::string name = signature.input_called(given);
    require(renamed.emplace(name, pin).second,
            "{} names the input '{}' twice, once by its tensor. Leave one out", flag, name);
  }
  return renamed;
}

void read_inputs(Scope& scope, Graph& graph, const EntryPoint& entry, ReadOptions options) {
  options.shapes = by_input_name(options.shapes, entry.signature, "--shape");
  options.constants = by_input_name(options.constants, entry.signature, "--const");
  std::vector<DeclaredInput> inputs;
  inputs.reserve(entry.inputs.size());
  for (const Port& port : entry.inputs) inputs.push_back(declare_input(scope, port));
  const std::vector<Value*> values = add_inputs(graph, inputs, options);
  for (size_t i = 0; i < values.size(); ++i) {
    const std::int64_t index = entry.inputs[i].tensor;
    const Builder builder(graph, {"input", {scope.name(index)}});
    scope.bind(builder, index, across_port(builder, *values[i], scope.tensor(index)));
    scope.is_resized |= values[i]->shape() != integers_of(scope.tensor(index).shape());
  }
}

/// A tensor of a type that we lack counts as a float, so that reading can go on.
TensorType type_or_placeholder(const fb::Tensor& tensor) {
  try {
    return type_of(tensor);
  } catch (const Error&) {
    return {};
  }
}

void add_unsupported(const Operation& op, const Builder& builder, std::string name,
                     std::string reason) {
  ++op.scope.shared->refusal_count;
  Unsupported unsupported = {std::move(name), std::move(reason)};
  for (size_t i = 0; i < op.output_count(); ++i) {
    unsupported.outputs.push_back(type_or_placeholder(op.scope.tensor(op.output_tensor(i))));
  }
  std::vector<Value*> inputs;
  for (size_t i = 0; i < op.input_count(); ++i) {
    if (!op.has_input(i)) continue;
    if (Value* input = op.scope.find(op.input_tensor(i))) inputs.push_back(input);
  }
  const Node& node = builder.add_node(std::move(unsupported), inputs);
  for (size_t i = 0; i < op.output_count(); ++i) {
    op.scope.bind(op.builder, op.output_tensor(i), node.output(i));
  }
}

// The unsupported operator, if any, that made the list on which `op` works.
const Node* maker_of_unknown_list(const Operation& op) {
  if (!op.has_input(0) || !op.scope.is_list(op.input_tensor(0))) return nullptr;
  const Value* list = op.scope.find(op.input_tensor(0));
  const Node* maker = list != nullptr ? list->producer() : nullptr;
  return maker != nullptr && maker->is<Unsupported>() ? maker : nullptr;
}

void read_operator(Scope& scope, Graph& graph, const fb::Operator& stored, size_t position) {
  const Origin origin = origin_of(scope.file, scope.subgraph, stored, position);
  const Operation op(scope, stored, graph, origin);
  const std::string name = name_of(scope.file.code_of(stored));
  const auto translation = all_translations().find(name);
  if (translation == all_translations().end()) return add_unsupported(op, op.builder, name, "");
  try {
    for (size_t i = 0; i < op.output_count() && name != "DENSIFY"; ++i) {
      refuse_16_bit_floats(scope.tensor(op.output_tensor(i)));
    }
    refuse_unsigned_arithmetic(op, name);
    translation->second(op);
  } catch (const limits::Exceeded& error) {
    limits::exceed("{} '{:.200}': {}", name,
                   origin.sources.empty() ? origin.name : origin.sources.front(), error.what());
  } catch (const Error& error) {
    const Node* cause = maker_of_unknown_list(op);
    if (cause == nullptr) return add_unsupported(op, op.builder, name, error.what());
    // This operator is not at fault, so the earlier refusal stands for its results too.
    const auto& earlier = cause->as<Unsupported>();
    add_unsupported(op, Builder(graph, cause->origin()), earlier.source_operator, earlier.reason);
  }
}

void read_outputs(Scope& scope, Graph& graph, const EntryPoint& entry) {
  const bool is_complete = graph.nodes<Unsupported>().empty();
  for (const auto& [index, name] : entry.outputs) {
    const Builder builder(graph, {"output", {scope.name(index)}});
    Value& value = is_complete ? scope.declared_value(builder, index) : scope.value(builder, index);
    graph.add_output(name, is_complete ? across_port(builder, value, scope.tensor(index)) : value);
  }
  require(!graph.outputs().empty(), "the model has no outputs");
  // An operator that we do not know may have effects that no output shows.
  if (is_complete) graph.remove_dead_nodes();
}

}  // namespace

void read_operators(Scope& scope, Graph& graph, const std::vector<bool>& is_kept) {
  const auto* operators = scope.subgraph.operators();
  if (operators == nullptr) return;
  limits::check_node_count(operators->size());
  for (size_t i = 0; i < operators->size(); ++i) {
    if (is_kept.empty() || is_kept[i]) read_operator(scope, graph, *operators->Get(i), i);
  }
}

bool is_tflite(std::string_view bytes) {
  constexpr size_t kIdentifierEnd = 8;
  return bytes.size() >= kIdentifierEnd && fb::ModelBufferHasIdentifier(bytes.data());
}

SourceModel read(const MappedFile& file, ReadOptions options) {
  const File model(file);
  EntryPoint entry = entry_point(model, options.signature);
  std::vector<bool> is_kept;
  if (!options.outputs.empty()) is_kept = cut_entry(model, entry, options);
  Graph graph;
  Scope scope(model, entry.subgraph, graph);
  read_inputs(scope, graph, entry, options);
  read_operators(scope, graph, is_kept);
  read_outputs(scope, graph, entry);
  return {std::move(graph), entry.signature, scope.shared->unrolling.has_loops()};
}

Dataflow read_dataflow(const MappedFile& file, const ReadOptions& options) {
  const File model(file);
  return dataflow_of(model, entry_point(model, options.signature));
}

std::vector<WrittenOperator> list_operators(const MappedFile& file) {
  const File model(file);
  const fb::Subgraph& subgraph = model.subgraph(0);
  std::vector<WrittenOperator> operators;
  if (subgraph.operators() == nullptr) return operators;
  for (const fb::Operator* stored : *subgraph.operators()) {
    const std::vector<std::int64_t> outputs = integers_of(stored->outputs());
    operators.push_back({name_of(model.code_of(*stored)),
                         outputs.empty() ? "" : tensor_name(subgraph, outputs.front())});
  }
  return operators;
}

std::vector<std::string_view> operator_names() {
  std::vector<std::string_view> names;
  for (const auto& [name, translation] : all_translations()) names.push_back(name);
  return names;
}

}  // namespace strop::formats::tflite
