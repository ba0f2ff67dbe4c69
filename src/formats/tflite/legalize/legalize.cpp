#include <algorithm>
#include <array>
#include <unordered_set>

#include "formats/tflite/legalize/rewrite.h"
#include "formats/tflite/legalize/trees.h"
#include "ir/ops/conversion.h"
#include "ir/ops/coupling.h"
#include "ir/ops/front_end.h"
#include "ir/ops/movement.h"
#include "ir/ops/normalization.h"
#include "ir/ops/pool.h"
#include "ir/ops/reduce.h"
#include "ir/ops/resize.h"
#include "ir/ops/selection.h"
#include "ir/ops/trees.h"
#include "reference/reference.h"
#include "support/error.h"

namespace strop::formats::tflite {
namespace {

// A round takes every node a step closer, and no node needs more than a few dozen.
constexpr int kMaxRounds = 200;

struct Rule {
  bool (Node::*applies)() const;
  Value* (*legalize)(const Rewrite&);
};

Value* refuse_coupling(const Rewrite& /*rewrite*/) {
  fail(
      "TFLite cannot express the search for an SVM's probabilities. Train it with "
      "probability=False");
}

constexpr auto kRules = std::to_array<Rule>({
    {&Node::is<ArgReduce>, legalize_arg_reduce},
    {&Node::is<Binary>, legalize_binary},
    {&Node::is<Cast>, legalize_cast},
    {&Node::is<Clamp>, legalize_clamp},
    {&Node::is<Concat>, legalize_concat},
    {&Node::is<Conv>, legalize_conv},
    {&Node::is<ConvTranspose>, legalize_conv_transpose},
    {&Node::is<Dequantize>, legalize_dequantize},
    {&Node::is<Gather>, legalize_gather},
    {&Node::is<LayerNorm>, legalize_layer_norm},
    {&Node::is<NonMaxSuppression>, legalize_non_max_suppression},
    {&Node::is<Pad>, legalize_pad},
    {&Node::is<PairwiseCoupling>, refuse_coupling},
    {&Node::is<Pool>, legalize_pool},
    {&Node::is<Quantize>, legalize_quantize},
    {&Node::is<Reduce>, legalize_reduce},
    {&Node::is<Resize>, legalize_resize},
    {&Node::is<Select>, legalize_select},
    {&Node::is<Slice>, legalize_slice},
    {&Node::is<Softmax>, legalize_softmax},
    {&Node::is<TopK>, legalize_top_k},
    {&Node::is<Transpose>, legalize_transpose},
    {&Node::is<TreeEnsemble>, legalize_tree_ensemble},
    {&Node::is<Unary>, legalize_unary},
});

bool is_known(const Value* value) {
  return value->constant() != nullptr || value->type().elements() == 0;
}

// The rules leave these behind, NPUs take only constant weights, and kernels no empty tensors.
Value* fold_constants(const Rewrite& rewrite) {
  const Node& node = rewrite.node;
  if (is_known(&node.output())) return &rewrite.builder.constant(Tensor(rewrite.output()));
  if (!std::ranges::all_of(node.inputs(), is_known)) return nullptr;
  if (node.is<Broadcast>() || reference::why_unsupported(node)) return nullptr;
  Tensors operands;
  for (const Value* input : node.inputs()) {
    operands.push_back(input->constant() != nullptr ? *input->constant() : Tensor(input->type()));
  }
  return &rewrite.builder.constant(reference::evaluate(node, operands).front());
}

Value* merge_reshapes(const Rewrite& rewrite) {
  const Node* earlier = rewrite.input().producer();
  if (!rewrite.node.is<Reshape>() || earlier == nullptr || !earlier->is<Reshape>()) return nullptr;
  return &rewrite.builder.reshape(earlier->input(0), rewrite.output().shape);
}

Value* legalize_by_kind(const Rewrite& rewrite) {
  for (const Rule& rule : kRules) {
    if ((rewrite.node.*rule.applies)()) return rule.legalize(rewrite);
  }
  return nullptr;
}

Value* replacement_for(const Rewrite& rewrite) {
  if (is_front_end_stage(rewrite.node)) {
    if (!rewrite.node.is<CastUnsigned>())
      rewrite.notes.add("only TFLite Micro can run ", rewrite.node, "");
    return nullptr;
  }
  if (rewrite.node.outputs().size() != 1) return nullptr;
  // The last three see only nodes that have a builtin's form, and fit them to its kernels.
  for (const auto step : {fold_constants, merge_reshapes, narrow_int64, legalize_layer_operands,
                          legalize_fused_activation, legalize_by_kind, legalize_gain, legalize_rank,
                          legalize_element_type}) {
    if (Value* replacement = step(rewrite)) return replacement;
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

std::vector<std::string> legalize(Graph& graph, const Dialect& dialect) {
  Notes notes;
  keep_infinities(graph);
  dequantize_for_detectors(graph);
  bool changed = true;
  for (int round = 0; changed; ++round) {
    if (round == kMaxRounds) fail_internally("the rules for TFLite undo each other");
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
  protect_reshaped_values(graph);
  return notes.sentences();
}

}  // namespace strop::formats::tflite
