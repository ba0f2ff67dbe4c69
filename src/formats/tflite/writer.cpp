#include "formats/tflite/writer.h"

#include <algorithm>

#include "formats/tflite/kernels.h"
#include "formats/tflite/write/spellings.h"
#include "ir/ops/conversion.h"
#include "support/error.h"

namespace strop::formats::tflite {
namespace {

constexpr std::int32_t kInitializingSubgraph = 1;

std::int32_t add_handle(ModelWriter& writer, const Graph& graph, size_t state) {
  const std::string name = fmt::format("{}/state_{}", graph.states()[state].current->name(), state);
  const std::int32_t handle = writer.add_resource(name);
  writer.add_operator(
      Spelling{fb::Builtin::VAR_HANDLE}.with(fb::VarHandleOptionsT{.shared_name = name}), {handle});
  return handle;
}

/// Returns the handle of each state.
std::vector<std::int32_t> read_states(ModelWriter& writer, const Graph& graph) {
  if (graph.states().empty()) return {};
  writer.add_operator(Spelling{fb::Builtin::CALL_ONCE}.with(
                          fb::CallOnceOptionsT{.subgraph = kInitializingSubgraph}),
                      {});
  std::vector<std::int32_t> handles;
  for (const State& state : graph.states()) {
    require(state.current->rank() <= kMaxVariableRank,
            "the state '{}' has {} axes, and LiteRT takes {}. Keep it in a shape with fewer",
            state.current->name(), state.current->rank(), kMaxVariableRank);
    handles.push_back(add_handle(writer, graph, handles.size()));
    writer.add_operator({fb::Builtin::READ_VARIABLE, {handles.back()}},
                        {writer.tensor_of(*state.current)});
  }
  return handles;
}

void write_initial_states(ModelWriter& writer, const Graph& graph) {
  writer.begin_subgraph("initialize");
  for (size_t i = 0; i < graph.states().size(); ++i) {
    const std::int32_t handle = add_handle(writer, graph, i);
    const std::int32_t initial = writer.add_constant("initial", graph.states()[i].initial);
    writer.add_operator({fb::Builtin::ASSIGN_VARIABLE, {handle, initial}}, {});
  }
}

bool is_asymmetric_int16(const Value* value) {
  return value->dtype() == DType::Int16 && value->type().is_quantized() &&
         std::ranges::any_of(value->quantization().zero_points,
                             [](auto zero) { return zero != 0; });
}

// LiteRT rejects such a file, and TFLite Micro's layers would take the zero point for 0.
void require_symmetric_int16(const Node& node) {
  if (node.is<Quantize>()) return;
  require(std::ranges::none_of(node.inputs(), is_asymmetric_int16) &&
              !is_asymmetric_int16(&node.output()),
          "its int16 values have a zero point, which TFLite's kernels lack. Quantize the "
          "activations symmetrically, or start from the float model, with --calibrate");
}

void write_main(ModelWriter& writer, const Graph& graph) {
  fb::SubgraphT& main = writer.begin_subgraph("main");
  // Inputs and outputs come first, so that they are the ones to keep their names.
  for (const Value* input : graph.inputs()) main.inputs.push_back(writer.tensor_of(*input));
  for (const auto& [name, value] : graph.outputs()) {
    main.outputs.push_back(writer.add_tensor(name, value->type()));
    writer.bind(*value, main.outputs.back());
  }

  const std::vector<std::int32_t> handles = read_states(writer, graph);
  for (const Node* node : graph.nodes()) {
    Spelling spelling = with_context(describe(*node), [&] {
      require_symmetric_int16(*node);
      return spell(writer, *node);
    });
    std::vector<std::int32_t> outputs;
    for (const Value* output : node->outputs()) outputs.push_back(writer.tensor_of(*output));
    writer.add_operator(std::move(spelling), std::move(outputs), node);
  }
  for (size_t i = 0; i < handles.size(); ++i) {
    const std::int32_t next = writer.tensor_of(*graph.states()[i].next);
    writer.add_operator({fb::Builtin::ASSIGN_VARIABLE, {handles[i], next}}, {});
  }
}

}  // namespace

Written write(const Graph& graph) {
  ModelWriter writer;
  write_main(writer, graph);
  if (!graph.states().empty()) write_initial_states(writer, graph);
  return writer.finish(graph);
}

std::string with_signature_key(std::string_view file, const std::string& key) {
  const std::unique_ptr<fb::ModelT> model = fb::UnPackModel(file.data());
  model->signatures.front()->key = key;
  return serialized(*model);
}

}  // namespace strop::formats::tflite
