// Operators on more axes than their kernels take, as the same operators on views with fewer.
// Padding, slicing, transposing, joining and reducing have rules of their own for that.

#include <algorithm>

#include "formats/tflite/legalize/rewrite.h"
#include "formats/tflite/narrow_arg_reduce.h"
#include "ir/ops/conversion.h"
#include "ir/ops/matmul.h"
#include "ir/ops/movement.h"
#include "ir/ops/normalization.h"

namespace strop::formats::tflite {
namespace {

/// The node's operator on other operands, under the node's output type.
Value& on_views(const Rewrite& rewrite, const Op& op, const std::vector<Value*>& operands) {
  return rewrite.builder.reshape(rewrite.builder.add(op, operands, rewrite.output().quantization),
                                 rewrite.output().shape);
}

Value& broadcast_to(const Rewrite& rewrite, Value& x, const Shape& shape) {
  if (x.type().elements() == element_count(shape)) return rewrite.builder.reshape(x, shape);
  return rewrite.builder.add(Broadcast{shape}, {&x});
}

/// For each operand, a shape in which neighbouring axes that broadcast alike are one.
std::vector<Shape> merged_shapes(std::span<Value* const> operands, const Shape& output) {
  std::vector<Shape> merged(operands.size());
  std::vector<bool> previous;
  for (int axis = 0; axis < std::ssize(output); ++axis) {
    if (output[axis] == 1) continue;
    std::vector<bool> varies;
    for (const Value* operand : operands) {
      const int own_axis = axis - (static_cast<int>(output.size()) - operand->rank());
      varies.push_back(own_axis >= 0 && operand->shape()[own_axis] != 1);
    }
    for (size_t i = 0; i < operands.size(); ++i) {
      if (varies != previous) merged[i].push_back(1);
      if (varies[i]) merged[i].back() *= output[axis];
    }
    previous = varies;
  }
  return merged;
}

Value& elementwise_on_fewer_axes(const Rewrite& rewrite) {
  const Shape& output = rewrite.output().shape;
  std::vector<Value*> operands(rewrite.node.inputs().begin(), rewrite.node.inputs().end());
  if (std::ssize(merged_shapes(operands, output).front()) > kMaxKernelRank) {
    for (Value*& operand : operands) operand = &broadcast_to(rewrite, *operand, output);
  }
  const std::vector<Shape> views = merged_shapes(operands, output);
  for (size_t i = 0; i < operands.size(); ++i) {
    operands[i] = &rewrite.builder.reshape(*operands[i], views[i]);
  }
  return on_views(rewrite, rewrite.node.op(), operands);
}

Value& broadcast_axis_by_axis(const Rewrite& rewrite) {
  const Shape& output = rewrite.output().shape;
  Shape shape = rewrite.input().shape();
  shape.insert(shape.begin(), output.size() - shape.size(), 1);
  Value* result = &rewrite.builder.reshape(rewrite.input(), shape);
  for (int axis = 0; axis < std::ssize(output); ++axis) {
    if (shape[axis] == output[axis]) continue;
    Value& view = rewrite.as_three_axes(*result, axis, axis);
    shape[axis] = output[axis];
    Value& repeated = broadcast_to(rewrite, view, {view.shape()[0], shape[axis], view.shape()[2]});
    result = &rewrite.builder.reshape(repeated, shape);
  }
  return *result;
}

Value& as_rows(const Rewrite& rewrite, Value& x) {
  return rewrite.builder.reshape(x, {x.type().elements() / x.shape().back(), x.shape().back()});
}

Value& matmul_with_one_batch_axis(const Rewrite& rewrite) {
  const Shape batch(rewrite.output().shape.begin(), rewrite.output().shape.end() - 2);
  std::vector<Value*> operands;
  for (Value* matrices : rewrite.node.inputs()) {
    const std::int64_t rows = matrices->shape().end()[-2];
    const std::int64_t columns = matrices->shape().back();
    if (matrices->type().elements() == rows * columns) {
      operands.push_back(&rewrite.builder.reshape(*matrices, {1, rows, columns}));
      continue;
    }
    Shape whole = batch;
    whole.insert(whole.end(), {rows, columns});
    operands.push_back(&rewrite.builder.reshape(broadcast_to(rewrite, *matrices, whole),
                                                {element_count(batch), rows, columns}));
  }
  return on_views(rewrite, rewrite.node.op(), operands);
}

}  // namespace

Value* legalize_rank(const Rewrite& rewrite) {
  const Node& node = rewrite.node;
  Value& x = rewrite.input();
  const int rank = std::max(x.rank(), rewrite.output().rank());
  if (rank <= kMaxKernelRank) return nullptr;
  if (node.is<Binary>() || node.is<Select>()) return &elementwise_on_fewer_axes(rewrite);
  if (node.is<Broadcast>()) return &broadcast_axis_by_axis(rewrite);

  if (rank <= kMaxPlainRank) return nullptr;
  if (node.access().pattern == Access::Pattern::Elementwise) {
    return &elementwise_on_fewer_axes(rewrite);
  }
  if (node.is<MatMul>()) return &matmul_with_one_batch_axis(rewrite);
  if (node.is<FullyConnected>()) {
    return &rewrite.builder.reshape(rewrite.with_data(node.op(), as_rows(rewrite, x)),
                                    rewrite.output().shape);
  }
  if (const auto* softmax = node.get_if<Softmax>()) {
    return &on_views(rewrite, Softmax{1, softmax->beta, softmax->log, softmax->widens},
                     {&as_rows(rewrite, x)});
  }
  if (const auto* narrow = node.get_if<NarrowArgReduce>()) {
    const auto [kind, axis] = narrow->search;
    return &on_views(rewrite, NarrowArgReduce{{kind, 1}}, {&rewrite.as_three_axes(x, axis, axis)});
  }
  if (const auto* gather = node.get_if<Gather>()) {
    Value& view = rewrite.as_three_axes(x, gather->axis, gather->axis);
    Value& list = rewrite.builder.reshape(rewrite.input(1), {rewrite.input(1).type().elements()});
    return &on_views(rewrite, Gather{1}, {&view, &list});
  }
  return nullptr;
}

}  // namespace strop::formats::tflite
