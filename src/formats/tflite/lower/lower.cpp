#include <algorithm>
#include <array>
#include <unordered_set>

#include "formats/tflite/lower/rewrite.h"
#include "ir/ops/conversion.h"
#include "ir/ops/movement.h"
#include "ir/ops/normalization.h"
#include "ir/ops/pool.h"
#include "ir/ops/reduce.h"
#include "ir/ops/resize.h"
#include "reference/reference.h"
#include "support/error.h"

namespace strop::formats::tflite {
namespace {

struct Rule {
  bool (Node::*applies)() const;
  Value* (*lower)(const Rewrite&);
};

constexpr auto kRules = std::to_array<Rule>({
    {&Node::is<ArgReduce>, lower_arg_reduce},
    {&Node::is<Binary>, lower_binary},
    {&Node::is<Cast>, lower_cast},
    {&Node::is<Clamp>, lower_clamp},
    {&Node::is<Concat>, lower_concat},
    {&Node::is<Conv>, lower_conv},
    {&Node::is<ConvTranspose>, lower_conv_transpose},
    {&Node::is<Gather>, lower_gather},
    {&Node::is<LayerNorm>, lower_layer_norm},
    {&Node::is<Pad>, lower_pad},
    {&Node::is<Pool>, lower_pool},
    {&Node::is<Reduce>, lower_reduce},
    {&Node::is<Resize>, lower_resize},
    {&Node::is<Slice>, lower_slice},
    {&Node::is<Softmax>, lower_softmax},
    {&Node::is<Transpose>, lower_transpose},
    {&Node::is<Unary>, lower_unary},
});

// The rules leave these behind, and NPUs take only constant weights.
Value* fold_constants(const Rewrite& rewrite) {
  const Node& node = rewrite.node;
  if (node.is<Broadcast>() || reference::why_unsupported(node)) return nullptr;
  Tensors operands;
  for (const Value* input : node.inputs()) operands.push_back(*input->constant());
  return &rewrite.builder.constant(reference::evaluate(node, operands).front());
}

Value* merge_reshapes(const Rewrite& rewrite) {
  const Node* earlier = rewrite.input().producer();
  if (earlier == nullptr || !earlier->is<Reshape>()) return nullptr;
  return &rewrite.builder.reshape(earlier->input(0), rewrite.output().shape);
}

Value* replacement_for(const Rewrite& rewrite) {
  const Node& node = rewrite.node;
  if (node.outputs().size() != 1) return nullptr;
  if (std::ranges::all_of(node.inputs(), &Value::constant)) return fold_constants(rewrite);
  if (node.is<Reshape>()) return merge_reshapes(rewrite);
  if (Value* replacement = lower_fused_activation(rewrite)) return replacement;
  for (const Rule& rule : kRules) {
    if ((node.*rule.applies)()) return rule.lower(rewrite);
  }
  return nullptr;
}

// In the file an output is a tensor of its own, so one that is an input, a constant or another
// output needs an operator to fill it.
void separate_outputs(Graph& graph) {
  std::unordered_set<const Value*> taken;
  for (size_t i = 0; i < graph.outputs().size(); ++i) {
    const auto& [name, value] = graph.outputs()[i];
    if (value->producer() != nullptr && taken.insert(value).second) continue;
    graph.set_output(i, Builder(graph, {"copy", {name}}).add(Reshape{value->shape()}, {value}));
  }
}

}  // namespace

std::vector<std::string> lower(Graph& graph, const Dialect& dialect) {
  std::vector<std::string> notes;
  for (bool changed = true; changed;) {
    changed = false;
    for (Node* node : graph.nodes()) {
      const Rewrite rewrite = {*node, Builder(graph, *node), dialect, notes};
      Value* replacement = with_context(describe(*node), [&] { return replacement_for(rewrite); });
      if (replacement == nullptr) continue;
      if (replacement->type() != node->output().type()) {
        fail_internally(describe(*node) + " changed its type on the way to TFLite");
      }
      graph.replace_uses(node->output(), *replacement);
      changed = true;
    }
    graph.remove_dead_nodes();
  }
  separate_outputs(graph);
  return notes;
}

}  // namespace strop::formats::tflite
