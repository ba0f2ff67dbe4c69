#include "formats/pt2/operators/operators.h"

namespace strop::formats::pt2 {

const OperatorTable<AtenOperator>& aten_operators() {
  static const OperatorTable<AtenOperator> table = {
      activation_operators(),   arithmetic_operators(),    creation_operators(),
      indexing_operators(),     normalization_operators(), product_operators(),
      quantization_operators(), rearranging_operators(),   recurrent_operators(),
      reduction_operators(),    resizing_operators(),      signal_operators(),
      spatial_operators(),      view_operators(),
  };
  return table;
}

void require_inference(bool is_training) {
  if (is_training) refuse("it is in training mode. Call model.eval() before exporting");
}

}  // namespace strop::formats::pt2
