#include "ir/builder.h"

#include <algorithm>

#include "ir/ops/movement.h"

namespace strop {

Node& Builder::add_node(Op op, const std::vector<Value*>& inputs) const {
  return graph_.add_node(std::move(op), inputs, origin_, position_);
}

Value& Builder::add(Op op, const std::vector<Value*>& inputs) const {
  return add_node(std::move(op), inputs).output();
}

Value& Builder::add(Op op, const std::vector<Value*>& inputs,
                    std::optional<Quantization> quantization) const {
  Value& result = add(std::move(op), inputs);
  result.set_quantization(std::move(quantization));
  return result;
}

Value& Builder::reshape(Value& input, Shape shape) const {
  return shape == input.shape() ? input : add(Reshape{std::move(shape)}, {&input});
}

Value& Builder::transpose(Value& input, Axes permutation) const {
  // The shape rule comes first, so that a malformed permutation is never taken for the identity.
  const Transpose op = {std::move(permutation)};
  op.infer({&input.type(), 1});
  return std::ranges::is_sorted(op.permutation) ? input : add(op, {&input});
}

Value& Builder::slice(Value& input, int axis, std::int64_t start, std::int64_t size,
                      std::int64_t step) const {
  const Slice whole = Slice::whole(input.shape());
  Slice part = whole;
  part.ranges.at(axis) = {start, size, step};
  return part == whole ? input : add(std::move(part), {&input});
}

Value& Builder::concat(const std::vector<Value*>& inputs, int axis) const {
  return inputs.size() == 1 ? *inputs.front() : add(Concat{axis}, inputs);
}

}  // namespace strop
