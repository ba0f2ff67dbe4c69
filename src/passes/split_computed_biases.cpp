// onnxruntime's optimizer turns the sum of two products into a product and a `Gemm` that takes it
// as its bias. Kernels, the quantizer and the recurrent cells all expect a bias to be constant.

#include "ir/builder.h"
#include "ir/ops/binary.h"
#include "ir/ops/matmul.h"
#include "passes/passes.h"

namespace strop::passes {

void split_computed_biases(Graph& graph) {
  for (Node* layer : graph.nodes<FullyConnected>()) {
    if (layer->op() != FullyConnected{} || layer->inputs().size() < 3) continue;
    Value& bias = layer->input(2);
    if (bias.constant() != nullptr || !layer->output().type().is_float32()) continue;

    const Builder builder(graph, *layer);
    Value& product = builder.add(layer->op(), {&layer->input(0), &layer->input(1)});
    graph.replace_uses(layer->output(), builder.add(Binary{Binary::Kind::Add}, {&product, &bias}));
  }
  graph.remove_dead_nodes();
}

}  // namespace strop::passes
