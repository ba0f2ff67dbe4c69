#include "ir/ops/reduce.h"

#include <algorithm>

#include "support/error.h"

namespace strop {

std::string_view Reduce::name() const {
  switch (kind) {
    case Kind::Sum: return "Sum";
    case Kind::Mean: return "Mean";
    case Kind::Max: return "ReduceMax";
    case Kind::Min: return "ReduceMin";
    case Kind::Product: return "Product";
  }
  fail_internally("unknown reduction");
}

TensorType Reduce::infer(TensorTypes inputs) const {
  require_inputs(inputs, 1, 1);
  require_axes(axes, inputs[0].rank());
  Shape shape;
  for (int axis = 0; axis < inputs[0].rank(); ++axis) {
    const bool reduced = std::ranges::binary_search(axes, axis);
    if (!reduced || keep_dims) shape.push_back(reduced ? 1 : inputs[0].shape[axis]);
  }
  return inputs[0].with_shape(shape);
}

TensorType ArgReduce::infer(TensorTypes inputs) const {
  const Shape shape = Reduce{.axes = {axis}}.infer(inputs).shape;
  require(inputs[0].shape[axis] > 0, "the axis that it searches is empty");
  return {DType::Int64, shape};
}

}  // namespace strop
