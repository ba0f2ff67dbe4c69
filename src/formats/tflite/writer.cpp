#include "formats/tflite/writer.h"

#include <algorithm>

#include "formats/tflite/kernels.h"
#include "formats/tflite/write/front_end.h"
#include "formats/tflite/write/spellings.h"
#include "ir/ops/conversion.h"
#include "ir/ops/front_end.h"
#include "ir/ops/movement.h"
#include "ir/ops/normalization.h"
#include "support/error.h"

namespace strop::formats::tflite {
namespace {

constexpr std::int32_t kInitializingSubgraph = 1;

std::int32_t add_handle(ModelWriter& writer, const State& state, size_t index) {
  const std::string name = fmt::format("{}/state_{}", state.current->name(), index);
  const std::int32_t handle = writer.add_resource(name);
  writer.add_operator(
      Spelling{fb::Builtin::VAR_HANDLE}.with(fb::VarHandleOptionsT{.shared_name = name}), {handle});
  return handle;
}

/// Returns the handle of each state.
std::vector<std::int32_t> read_states(ModelWriter& writer, std::span<const State> states) {
  if (states.empty()) return {};
  writer.add_operator(Spelling{fb::Builtin::CALL_ONCE}.with(
                          fb::CallOnceOptionsT{.subgraph = kInitializingSubgraph}),
                      {});
  std::vector<std::int32_t> handles;
  for (const State& state : states) {
    require(state.current->rank() <= kMaxVariableRank,
            "the state '{}' has {} axes, and LiteRT takes {}. Keep it in a shape with fewer",
            state.current->name(), state.current->rank(), kMaxVariableRank);
    handles.push_back(add_handle(writer, state, handles.size()));
    writer.add_operator({fb::Builtin::READ_VARIABLE, {handles.back()}},
                        {writer.tensor_of(*state.current)});
  }
  return handles;
}

void write_initial_states(ModelWriter& writer, std::span<const State> states) {
  writer.begin_subgraph("initialize");
  for (size_t i = 0; i < states.size(); ++i) {
    const std::int32_t handle = add_handle(writer, states[i], i);
    const std::int32_t initial = writer.add_constant("initial", states[i].initial);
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
  const auto* softmax = node.get_if<Softmax>();
  if (softmax != nullptr && softmax->widens) return;
  if (node.is<Quantize>() || node.is<Cast>() || node.is<Reshape>()) return;
  require(std::ranges::none_of(node.inputs(), is_asymmetric_int16) &&
              !is_asymmetric_int16(&node.output()),
          "its int16 values have a zero point, which TFLite's kernels lack. Quantize the "
          "activations symmetrically, or start from the float model, with --calibrate");
}

void write_main(ModelWriter& writer, const Graph& graph, std::span<const State> variables) {
  fb::SubgraphT& main = writer.begin_subgraph("main");
  // Inputs and outputs come first, so that they are the ones to keep their names.
  for (const Value* input : graph.inputs()) main.inputs.push_back(writer.tensor_of(*input));
  for (const auto& [name, value] : graph.outputs()) {
    main.outputs.push_back(writer.add_tensor(name, value->type()));
    writer.bind(*value, main.outputs.back());
  }

  const std::vector<std::int32_t> handles = read_states(writer, variables);
  FrontEndWriter front_end(writer, graph);
  for (const Node* node : graph.nodes()) {
    if (FrontEndWriter::takes(*node)) {
      with_context(describe(*node), [&] { front_end.write(*node); });
      continue;
    }
    Spelling spelling = with_context(describe(*node), [&] {
      require_symmetric_int16(*node);
      return spell(writer, *node);
    });
    std::vector<std::int32_t> outputs;
    for (const Value* output : node->outputs()) outputs.push_back(writer.tensor_of(*output));
    writer.add_operator(std::move(spelling), std::move(outputs), node);
  }
  for (size_t i = 0; i < handles.size(); ++i) {
    const std::int32_t next = writer.tensor_of(*variables[i].next);
    writer.add_operator({fb::Builtin::ASSIGN_VARIABLE, {handles[i], next}}, {});
  }
}

}  // namespace

std::vector<State> variables_of(const Graph& graph) {
  std::vector<State> variables;
  std::ranges::remove_copy_if(graph.states(), std::back_inserter(variables), is_kept_by_operator);
  return variables;
}

Written write(const Graph& graph) {
  const std::vector<State> variables = variables_of(graph);
  ModelWriter writer;
  write_main(writer, graph, variables);
  if (!variables.empty()) write_initial_states(writer, variables);
  Written written = writer.finish(graph);
  if (std::ranges::any_of(graph.nodes(), [](Node* node) { return is_front_end_stage(*node); })) {
    const std::vector<std::string> reasons = why_litert_is_needed(written.bytes);
    if (!reasons.empty()) {
      fail(
          "only TFLite Micro has the model's Signal operators, but {}. Convert the front end and "
          "the rest as two models",
          reasons.front());
    }
  }
  return written;
}

std::string with_signature_key(std::string_view file, const std::string& key) {
  const std::unique_ptr<fb::ModelT> model = fb::UnPackModel(file.data());
  model->signatures.front()->key = key;
  return serialized(*model);
}

}  // namespace strop::formats::tflite
