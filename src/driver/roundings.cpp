#include "driver/roundings.h"

#include "ir/ops/binary.h"
#include "ir/ops/trees.h"
#include "ir/ops/unary.h"
#include "results/difference.h"

namespace strop::driver {
namespace {

struct Operand {
  Node* node;
  size_t index;

  Value& value() const { return node->input(index); }
};

// Whether the node's result jumps as its floats change, as that of Quantize, ArgMax or Floor does.
bool jumps(const Node& node) {
  if (!node.output().type().is_real() || node.effect() == Effect::Locates) return true;
  if (node.is<TreeEnsemble>()) return true;
  if (const auto* unary = node.get_if<Unary>()) {
    using enum Unary::Kind;
    return unary->kind == Floor || unary->kind == Ceil || unary->kind == Round ||
           unary->kind == Sign;
  }
  const auto* binary = node.get_if<Binary>();
  return binary != nullptr &&
         (binary->kind == Binary::Kind::Mod || binary->kind == Binary::Kind::FloorMod);
}

// The computed floats that such nodes read.
std::vector<Operand> rounded_floats(const Graph& graph) {
  std::vector<Operand> operands;
  for (Node* node : graph.nodes()) {
    if (!jumps(*node)) continue;
    for (size_t index = 0; index < node->inputs().size(); ++index) {
      const Value& value = node->input(index);
      if (value.type().is_real() && value.producer() != nullptr) operands.push_back({node, index});
    }
  }
  return operands;
}

Graph with_rounded_floats_as_outputs(const Graph& graph) {
  Graph watched = graph.clone();
  for (const Operand& operand : rounded_floats(watched)) {
    watched.add_output(operand.value().name(), operand.value());
  }
  return watched;
}

void take_rounded_floats_from_inputs(Graph& graph) {
  for (const Operand& operand : rounded_floats(graph)) {
    operand.node->set_input(operand.index,
                            graph.add_input(operand.value().name(), operand.value().type()));
  }
}

}  // namespace

std::optional<std::vector<CallResults>> results_with_roundings_of(const Target& target,
                                                                  const Graph& graph,
                                                                  std::span<const Tensors> calls) {
  const size_t outputs = graph.outputs().size();
  Graph watched = with_rounded_floats_as_outputs(graph);
  if (watched.outputs().size() == outputs) return std::nullopt;
  const std::vector<Tensors> on_target =
      target.build(watched.clone(), {})->run(calls, Capture::Outputs);

  std::vector<Tensors> guided_calls(calls.begin(), calls.end());
  for (size_t call = 0; call < calls.size(); ++call) {
    const auto floats = std::span(on_target[call]).subspan(outputs);
    guided_calls[call].insert(guided_calls[call].end(), floats.begin(), floats.end());
  }
  take_rounded_floats_from_inputs(watched);
  std::vector<CallResults> results = reference_results(watched, guided_calls);
  for (size_t call = 0; call < calls.size(); ++call) {
    Tensors& expected = results[call].outputs;
    for (size_t index = outputs; index < expected.size(); ++index) {
      if (difference_between(on_target[call][index], expected[index]).mismatches > 0) {
        return std::nullopt;
      }
    }
    expected.erase(expected.begin() + static_cast<std::ptrdiff_t>(outputs), expected.end());
    results[call].logits.resize(outputs);
  }
  return results;
}

}  // namespace strop::driver
