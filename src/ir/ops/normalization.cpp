#include "ir/ops/normalization.h"

#include "support/error.h"

namespace strop {

TensorType Softmax::infer(TensorTypes inputs) const {
  require_inputs(inputs, 1, 1);
  require_axes({axis}, inputs[0].rank());
  require(!widens || !log, "its logarithm has no int16 form");
  TensorType type = inputs[0];
  if (widens && type.dtype == DType::Int8) type.dtype = DType::Int16;
  return type;
}

std::string Softmax::attributes() const {
  return fmt::format("axis {}", axis) + (beta != 1 ? fmt::format(" beta {}", beta) : "");
}

TensorType LayerNorm::infer(TensorTypes inputs) const {
  require_inputs(inputs, 1, 3);
  require_axes(axes, inputs[0].rank());
  for (const TensorType& parameter : inputs.subspan(1)) {
    require(broadcast_shapes(inputs[0].shape, parameter.shape) == inputs[0].shape,
            "its parameter {} does not fit the input {}", to_string(parameter.shape),
            to_string(inputs[0].shape));
  }
  return inputs[0];
}

std::string LayerNorm::attributes() const {
  return fmt::format("axes {} epsilon {}", to_string(axes), epsilon);
}

}  // namespace strop
