#include "ir/logits.h"

#include "ir/ops/conversion.h"
#include "ir/ops/movement.h"
#include "ir/ops/normalization.h"

namespace strop {

std::vector<Value*> final_logits(const Graph& graph) {
  std::vector<Value*> logits;
  for (const GraphOutput& output : graph.outputs()) {
    const Node* node = output.value->producer();
    while (node != nullptr && (node->is<Reshape>() || node->is<Transpose>() ||
                               node->is<Quantize>() || node->is<Dequantize>())) {
      node = node->input(0).producer();
    }
    if (node != nullptr && node->is<Softmax>()) logits.push_back(&node->input(0));
  }
  return logits;
}

}  // namespace strop
