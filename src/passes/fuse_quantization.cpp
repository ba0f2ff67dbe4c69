// Walks the float graph in order, and builds beside it an int8 twin of each value that has one.
// Each `Quantize` then takes the twin of its input, which leaves the float operators unused.

#include <algorithm>

#include "ir/builder.h"
#include "ir/ops/conversion.h"
#include "ir/ops/matmul.h"
#include "ir/ops/movement.h"
#include "ir/ops/normalization.h"
#include "ir/ops/reduce.h"
#include "ir/ops/resize.h"
#include "ir/recurrence.h"
#include "passes/match.h"
#include "passes/passes.h"
#include "passes/pipeline.h"
#include "passes/quantized_parameters.h"
#include "reference/reference.h"

namespace strop::passes {
namespace {

// The one range in which the int8 softmax gives its results.
const Quantization& softmax_quantization() {
  static const Quantization quantization = Quantization::per_tensor(1.0F / 256, -128);
  return quantization;
}

std::optional<Quantization> as_int8(const Value& value) {
  const std::optional<Quantization> quantization = int8_quantization(value.type());
  return quantization && !quantization->is_per_channel() ? quantization : std::nullopt;
}

// Whether each element of the result is one of the first input's, or zero.
bool only_picks_elements(const Node& node) {
  const Effect effect = node.effect();
  if (effect == Effect::Moves || effect == Effect::Splices) return data_inputs(node).size() == 1;
  if (effect != Effect::Picks) return false;
  if (const auto* clamp = node.get_if<Clamp>()) return clamp->bounds == Activation::relu();
  return node.access().slides_window() && activation_of(node.op()) == Activation{};
}

// Whether the int8 form of the operator has no output scale of its own.
bool keeps_input_scale(const Node& node) {
  return node.effect() == Effect::Blends ||
         (node.effect() == Effect::Picks && node.access().slides_window());
}

// The operators that exporters put between `Dequantize` and `Quantize` to mean integer arithmetic.
bool computes_in_int8(const Node& node) {
  return activation_of(node.op()).has_value() || node.is<MatMul>() || node.is<Unary>() ||
         node.is<Clamp>() || node.is<Reduce>() || node.is<Softmax>() || node.is<Resize>() ||
         node.is<Concat>() || node.is<Select>();
}

// How a float result ends up quantized. Rounding commutes with clamping and with picking elements,
// so it may as well come before those.
std::optional<Quantization> find_destination(const Value& result) {
  constexpr int kMaxSteps = 16;
  const Node* node = result.sole_consumer();
  for (int step = 0; step < kMaxSteps && node != nullptr; ++step) {
    if (node->is<Quantize>()) return as_int8(node->output());
    if (!node->is<Clamp>() && !only_picks_elements(*node)) break;
    node = node->output().sole_consumer();
  }
  return std::nullopt;
}

class QuantizationFuser {
 public:
  explicit QuantizationFuser(Graph& graph) : graph_(graph), twins_(graph.value_count()) {}

  void run() {
    for (Node* node : graph_.nodes()) {
      const Builder builder(graph_, *node);
      if (node->is<Quantize>()) {
        fuse_quantize(builder, *node);
      } else if (node->is<Dequantize>()) {
        fuse_dequantize(builder, *node);
      } else if (may_have_twin(*node)) {
        twins_[node->output().id()] = build_twin(builder, *node);
      }
    }
    graph_.remove_dead_nodes();
  }

 private:
  Value* twin_of(const Value& value) const {
    return value.id() < std::ssize(twins_) ? twins_[value.id()] : nullptr;
  }

  // Operator-form models also move and pool their uint8 tensors as they are.
  bool may_have_twin(const Node& node) const {
    const TensorType& type = node.output().type();
    const bool moves_uint8 = type.dtype == DType::UInt8 && only_picks_elements(node);
    return (type.is_real() || moves_uint8) && !node.inputs().empty() &&
           twin_of(*data_inputs(node).front()) != nullptr;
  }

  static Value& requantized(const Builder& builder, Value& value, const Quantization& wanted) {
    const bool is_there = value.dtype() == DType::Int8 && value.quantization() == wanted;
    return is_there ? value : builder.add(Quantize{}, {&value}, wanted);
  }

  Value& quantized(const Builder& builder, Value& value, const Quantization& wanted) const {
    if (Value* twin = twin_of(value)) return requantized(builder, *twin, wanted);
    // A range narrower than int8's is a clamp, which need not be done in float.
    const Node* clamp = value.type().is_real() ? produced_by<Clamp>(value) : nullptr;
    if (clamp == nullptr) return requantized(builder, value, wanted);
    return builder.add(clamp->op(), {&requantized(builder, clamp->input(0), wanted)});
  }

  void fuse_quantize(const Builder& builder, Node& node) {
    const std::optional<Quantization> wanted = as_int8(node.output());
    if (!wanted) return;
    Value& result = quantized(builder, node.input(0), *wanted);
    if (node.output().dtype() == DType::Int8) return graph_.replace_uses(node.output(), result);
    twins_[node.output().id()] = &result;
    node.set_input(0, result);  // For any use that really is uint8.
  }

  void fuse_dequantize(const Builder& builder, Node& node) {
    Value& input = node.input(0);
    const std::optional<Quantization> wanted = as_int8(input);
    if (!wanted) return;
    Value* twin = twin_of(input);
    if (twin == nullptr) twin = &requantized(builder, input, *wanted);
    twins_[node.output().id()] = twin;
    if (input.constant() == nullptr) node.set_input(0, *twin);
  }

  Value* build_twin(const Builder& builder, const Node& node) {
    std::vector<Value*> inputs(node.inputs().begin(), node.inputs().end());
    if (only_picks_elements(node)) {
      inputs.front() = twin_of(node.input(0));
      return &builder.add(node.op(), inputs);
    }
    const std::optional<Quantization> destination = find_destination(node.output());
    if (!computes_in_int8(node) || !destination || !quantize_inputs(builder, node, inputs)) {
      return nullptr;
    }
    if (node.is<Concat>() || node.is<Select>()) {
      for (Value*& input : std::span(inputs).last(data_inputs(node).size())) {
        input = &requantized(builder, *input, *destination);
      }
    }

    Value& twin = builder.add(node.op(), inputs);
    if (node.is<Softmax>() && !node.as<Softmax>().log) {
      twin.set_quantization(softmax_quantization());
    } else if (!keeps_input_scale(node)) {
      twin.set_quantization(destination);
    }
    return reference::why_unsupported(*twin.producer()) ? nullptr : &twin;
  }

  bool quantize_inputs(const Builder& builder, const Node& node,
                       std::vector<Value*>& inputs) const {
    for (Value*& input : std::span(inputs).last(data_inputs(node).size())) input = twin_of(*input);
    if (has_weights(node)) {
      const Tensors parameters = quantized_parameters(node, inputs.front()->quantization().scale());
      for (size_t i = 0; i < parameters.size(); ++i)
        inputs[i + 1] = &builder.constant(parameters[i]);
      return !parameters.empty();
    }
    return std::ranges::count(inputs, nullptr) == 0;
  }

  Graph& graph_;
  std::vector<Value*> twins_;  // By the ids of the values that the graph had at the start.
};

bool has_integer_layer(const Graph& graph) {
  return std::ranges::any_of(graph.nodes(), [](const Node* node) {
    return (has_weights(*node) || is_recurrent(*node)) && node->input(0).type().is_quantized();
  });
}

}  // namespace

bool fuse_quantization(Graph& graph) {
  if (graph.nodes<Dequantize>().empty() || has_integer_layer(graph)) return false;

  Graph fused = graph.clone();
  fused.remove_dead_nodes();
  fold_constants_up_to_dequantize(fused);
  simplify(fused);
  merge_duplicates(fused);
  recognize_activations(fused);
  matmul_to_fully_connected(fused);
  QuantizationFuser(fused).run();
  if (!has_integer_layer(fused)) return false;
  graph = std::move(fused);
  return true;
}

}  // namespace strop::passes
