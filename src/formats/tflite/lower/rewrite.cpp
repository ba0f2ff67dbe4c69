#include "formats/tflite/lower/rewrite.h"

#include "ir/ops/conversion.h"
#include "ir/ops/movement.h"
#include "reference/reference.h"
#include "support/error.h"

namespace strop::formats::tflite {

Tensor constant_like(const TensorType& type, float real) {
  if (type.is_float()) return Tensor::scalar(real);
  if (type.dtype == DType::Bool) {
    return Tensor::of<std::uint8_t>({}, {real != 0}).with_type({DType::Bool});
  }
  const TensorType scaled = {
      type.dtype, {}, type.quantization.value_or(Quantization::per_tensor(1, 0))};
  return reference::quantize({&real, 1}, scaled).with_type(type.with_shape({}));
}

Value& Rewrite::with_data(Op op, Value& data) const {
  std::vector<Value*> inputs(node.inputs().begin(), node.inputs().end());
  inputs.front() = &data;
  return builder.add(std::move(op), inputs, output().quantization);
}

Value& Rewrite::through_floats() const {
  std::vector<Value*> reals;
  for (Value* operand : node.inputs()) {
    reals.push_back(operand->type().is_quantized() ? &builder.add(Dequantize{}, {operand})
                                                   : operand);
  }
  Value& result = builder.add(node.op(), reals);
  if (!output().is_quantized()) return result;
  return builder.add(Quantize{output().dtype}, {&result}, output().quantization);
}

Value& Rewrite::approximated_in_floats() const {
  notes.push_back(fmt::format(
      "TFLite has no {} form of {}, so the file computes it in float, which rounds differently",
      name_of(input().dtype()), describe(node)));
  return through_floats();
}

Value& Rewrite::binary(Binary::Kind kind, Value& a, float b) const {
  return binary(kind, a, builder.constant(constant_like(a.type(), b)));
}

Value& Rewrite::as_three_axes(Value& x, int first, int last) const {
  const std::span sizes = x.shape();
  return builder.reshape(
      x, {element_count(sizes.first(first)), element_count(sizes.subspan(first, last + 1 - first)),
          element_count(sizes.subspan(last + 1))});
}

Value& Rewrite::gather(Value& x, int axis, const std::vector<std::int32_t>& positions) const {
  Value& indices = builder.constant(Tensor::of({std::ssize(positions)}, positions));
  return builder.add(Gather{axis}, {&x, &indices});
}

}  // namespace strop::formats::tflite
