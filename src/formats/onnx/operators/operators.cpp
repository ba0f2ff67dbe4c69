#include "formats/onnx/operators/operators.h"

#include <numeric>

namespace strop::formats::onnx {

const OperatorTable<OnnxOperator>& onnx_operators() {
  static const OperatorTable<OnnxOperator> table = {
      activation_operators(),    arithmetic_operators(),  attention_operators(),
      bit_operators(),           creation_operators(),    fused_operators(),
      indexing_operators(),      layer_operators(),       loss_operators(),
      ml_feature_operators(),    ml_linear_operators(),   ml_tree_operators(),
      normalization_operators(), pooling_operators(),     qlinear_operators(),
      quantization_operators(),  rearranging_operators(), recurrent_operators(),
      reduction_operators(),     resizing_operators(),    selection_operators(),
      signal_operators(),
  };
  return table;
}

Shape first_axes(std::int64_t count) {
  Shape axes(count);
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

}  // namespace strop::formats::onnx
