#include "ir/builder.h"
#include "ir/ops/conv.h"
#include "ir/ops/pool.h"
#include "passes/passes.h"
#include "passes/pipeline.h"
#include "support/error.h"

namespace strop::passes {
namespace {

template <typename Windowed>
std::optional<Op> lifted_as(const Node& node) {
  if (!node.is<Windowed>() || node.as<Windowed>().window.size() != 1) return std::nullopt;
  Windowed op = node.as<Windowed>();
  op.window = {WindowAxis{}, op.window.front()};
  if constexpr (std::is_same_v<Windowed, Pool>) op.kernel = {1, op.kernel.front()};
  return op;
}

// The 2-D form of a 1-D operator; nothing for any other.
std::optional<Op> lifted(const Node& node) {
  if (node.is<Conv>()) return lifted_as<Conv>(node);
  if (node.is<ConvTranspose>()) return lifted_as<ConvTranspose>(node);
  return lifted_as<Pool>(node);
}

}  // namespace

void lift_1d_to_2d(Graph& graph) {
  for (Node* node : graph.nodes()) {
    const std::optional<Op> op = lifted(*node);
    if (!op) continue;

    // Data [N,L,C] and weights [Co,k,Ci] get their height in the same place. A bias has none.
    const Builder builder(graph, *node);
    std::vector<Value*> inputs;
    for (Value* input : node->inputs()) {
      Shape shape = input->shape();
      if (shape.size() == 3) shape.insert(shape.begin() + 1, 1);
      inputs.push_back(&builder.reshape(*input, shape));
    }
    Value& result = node->output();
    Value& image = builder.add(*op, inputs, result.type().quantization);
    graph.replace_uses(result, builder.reshape(image, result.shape()));
  }
  graph.remove_dead_nodes();
}

void require_2d_windows(const Graph& graph) {
  for (const Node* node : graph.nodes()) {
    if (!lifted(*node)) continue;
    fail("{} is 1-D, and back ends take only 2-D windows. Run the pass lift_1d_to_2d first",
         describe(*node));
  }
}

}  // namespace strop::passes
