#include "formats/onnx/reader.h"

#include <algorithm>

#include "formats/common/inputs.h"
#include "formats/onnx/control_flow.h"
#include "formats/onnx/cut.h"
#include "formats/onnx/labels.h"
#include "formats/onnx/operators/operators.h"
#include "formats/onnx/sequences.h"
#include "formats/onnx/translator.h"
#include "ir/ops/unsupported.h"
#include "support/text.h"

namespace strop::formats::onnx {
namespace {

// Before opset 7, broadcasting followed other rules.
constexpr std::int64_t kOldestOpset = 7;
constexpr std::int64_t kNewestOpset = 29;

void check_opset(std::int64_t opset) {
  require(opset == 0 || opset >= kOldestOpset,
          "its opset {} is not supported. Raise it to {} or more with onnx.version_converter",
          opset, kOldestOpset);
  if (opset > kNewestOpset) {
    warn(fmt::format("the model's opset {} is read as {}, the newest that strop knows", opset,
                     kNewestOpset));
  }
}

DeclaredInput declare_input(const std::string& name, const DeclaredType& type) {
  // One of an unsupported type needs no shape, so that its type is what the user hears of.
  const bool is_usable = type.element.is_native();
  return {.name = name,
          .type = {type.element.dtype.value_or(DType::Float32), type.shape.value_or(Shape{})},
          .default_shape = is_usable ? std::nullopt : std::optional(Shape{}),
          .has_rank = type.shape.has_value()};
}

// The exporters of classical models leave the number of rows open, and a device takes one at a
// time.
void default_to_one_row(DeclaredInput& input) {
  Shape shape = input.type.shape;
  if (shape.empty()) return;
  shape.front() = 1;
  if (std::ranges::min(shape) >= 0) input.default_shape = shape;
}

void bind_inputs(Graph& graph, const OnnxGraph& source, const ReadOptions& options,
                 Translator& translator) {
  std::vector<DeclaredInput> declared;
  for (const std::string& name : source.inputs) {
    declared.push_back(declare_input(name, source.types.at(name)));
  }
  if (is_classical(source)) std::ranges::for_each(declared, default_to_one_row);
  const std::vector<Value*> values = add_inputs(graph, declared, options);
  for (size_t i = 0; i < values.size(); ++i) {
    const std::string& name = source.inputs[i];
    try {
      source.types.at(name).element.as_input();
      translator.bind(name, *values[i], source.types.at(name).element);
    } catch (const Refusal& refusal) {
      translator.refuse_tensor("input", name, refusal.what(), source);
    }
  }
}

}  // namespace

bool is_onnx(std::string_view bytes) {
  // Protobuf has no magic number, but writers put field 1 first: the format's small version number.
  constexpr char kVersionTag = 0x08;
  return bytes.size() > 2 && bytes[0] == kVersionTag && bytes[1] > 0 && bytes[1] < 64;
}

SourceModel read(const MappedFile& file, ReadOptions options) {
  OnnxModel model = parse_model(file, {options.path, file.access()});
  check_opset(model.opset);
  if (!options.outputs.empty()) cut_graph(model.graph, options);
  Signature signature = {.classes = number_labels(model.graph)};

  Graph graph;
  Translator translator(graph, model);
  bind_inputs(graph, model.graph, options, translator);
  translator.translate(model.graph);
  for (const std::string& name : model.graph.outputs) {
    Value* value = translator.find(name);
    if (value != nullptr && translator.lists().is_list(*value)) {
      translator.refuse_tensor("output", name,
                               "it is a sequence of tensors. Join them with ConcatFromSequence",
                               model.graph);
    } else if (value != nullptr) {
      graph.add_output(name, *value);
      if (translator.float_type(name).is_float16()) signature.float16_outputs.insert(name);
    }
  }
  signature.row_counts = translator.found_rows().add_counts(graph);
  if (graph.nodes<Unsupported>().empty()) graph.remove_dead_nodes();
  return {std::move(graph), std::move(signature), translator.unrolling().has_loops(),
          std::move(model.data_files)};
}

Dataflow read_dataflow(const MappedFile& file, const ReadOptions& options) {
  return dataflow_of(parse_model(file, {options.path, file.access()}).graph);
}

std::vector<std::string> operator_names() {
  std::vector<std::string> names = onnx_operators().names();
  std::ranges::copy(control_operators().names(), std::back_inserter(names));
  std::ranges::copy(sequence_operators().names(), std::back_inserter(names));
  std::ranges::sort(names);
  return names;
}

}  // namespace strop::formats::onnx
