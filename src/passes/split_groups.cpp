#include "ir/builder.h"
#include "ir/ops/conv.h"
#include "passes/passes.h"
#include "passes/pipeline.h"

namespace strop::passes {
namespace {

template <typename Convolution>
void split_into_groups(Graph& graph, Node& node) {
  const Builder builder(graph, node);
  Convolution single = node.as<Convolution>();
  const std::int64_t groups = single.groups;
  single.groups = 1;

  std::vector<Value*> results;
  for (std::int64_t group = 0; group < groups; ++group) {
    std::vector<Value*> shares;
    for (Value* input : node.inputs()) {
      // The data has its channels last, the weights and the bias first.
      const int axis = shares.empty() ? input->rank() - 1 : 0;
      const std::int64_t channels = input->shape()[axis] / groups;
      shares.push_back(&builder.slice(*input, axis, group * channels, channels));
    }
    results.push_back(&builder.add(single, shares, node.output().type().quantization));
  }
  graph.replace_uses(node.output(), builder.concat(results, node.output().rank() - 1));
}

template <typename Convolution>
void split_wanted(Graph& graph, bool (*is_wanted)(const Node&)) {
  for (Node* node : graph.nodes<Convolution>()) {
    if (node->as<Convolution>().groups > 1 && is_wanted(*node)) {
      split_into_groups<Convolution>(graph, *node);
    }
  }
}

}  // namespace

void split_groups(Graph& graph, bool (*is_wanted)(const Node&)) {
  split_wanted<Conv>(graph, is_wanted);
  split_wanted<ConvTranspose>(graph, is_wanted);
  graph.remove_dead_nodes();
  fold_constants_up_to_dequantize(graph);
}

}  // namespace strop::passes
