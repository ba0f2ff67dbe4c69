#include <algorithm>
#include <numeric>
#include <utility>
#include "formats/tflite/lower/rewrite.h"
#include "formats/tflite/narrow_arg_reduce.h"
#include "ir/ops/conversion.h"
#include "ir/ops/normalization.h"

namespace strop::formats::tflite {
namespace {

constexpr size_t kMaxReducedAxes = 2;  // TFLite Micro's.

/// A permutation that moves `axes` to the end.
Axes with_axes_last(const Axes& axes, int rank) {
  Axes order(rank);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_partition(order,
                                [&](int axis) { return std::ranges::count(axes, axis) == 0; });
  return order;
}

/// The one output quantization that TFLite's integer kernels have.
Quantization softmax_scale(const Softmax& softmax, DType dtype) {
  if (dtype == DType::Int16) return Quantization::per_tensor(1.0F / 32768, 0);
  return softmax.log ? Quantization::per_tensor(16.0F / 256, INT8_MAX)
                     : Quantization::per_tensor(1.0F / 256, INT8_MIN);
}

}  // namespace

Value* lower_reduce(const Rewrite& rewrite) {
  const auto& reduce = rewrite.node.as<Reduce>();
  const Axes& axes = reduce.axes;
  Value& x = rewrite.input();
  if (!axes.empty() && axes.size() <= kMaxReducedAxes && x.rank() <= kMaxKernelRank) return nullptr;

  const int count = static_cast<int>(axes.size());
  const bool are_adjacent = count > 0 && axes.back() - axes.front() == count - 1;
  Value& ordered = are_adjacent ? x : rewrite.builder.transpose(x, with_axes_last(axes, x.rank()));
  const int first = are_adjacent ? axes.front() : x.rank() - count;
  Value& view = rewrite.as_three_axes(ordered, first, first + count - 1);
  return &rewrite.builder.reshape(rewrite.with_data(Reduce{reduce.kind, {1}}, view),
                                  rewrite.output().shape);
}

Value* lower_arg_reduce(const Rewrite& rewrite) {
  const NarrowArgReduce narrow = {rewrite.node.as<ArgReduce>()};
  return &rewrite.builder.add(Cast{DType::Int64}, {&rewrite.with_data(narrow, rewrite.input())});
}

Value* lower_softmax(const Rewrite& rewrite) {
  Softmax softmax = rewrite.node.as<Softmax>();
  const Builder& builder = rewrite.builder;
  Value& x = rewrite.input();
  if (x.type().is_quantized() &&
      rewrite.output().quantization != softmax_scale(softmax, x.dtype())) {
    return &rewrite.approximated_in_floats();
  }

  if (softmax.log && softmax.beta != 1) {
    if (x.type().is_quantized()) return &rewrite.approximated_in_floats();
    Value& scaled = rewrite.binary(Binary::Kind::Mul, x, std::exchange(softmax.beta, 1));
    return &rewrite.with_data(softmax, scaled);
  }
  const int axis = std::exchange(softmax.axis, x.rank() - 1);
  if (axis == softmax.axis) return nullptr;
  const Axes order = with_axes_last({axis}, x.rank());
  return &builder.transpose(rewrite.with_data(softmax, builder.transpose(x, order)),
                            inverse_permutation(order));
}

Value* lower_layer_norm(const Rewrite& rewrite) {
  using enum Binary::Kind;
  Value& x = rewrite.input();
  if (x.type().is_quantized()) return &rewrite.approximated_in_floats();

  const auto& norm = rewrite.node.as<LayerNorm>();
  const Reduce mean = {Reduce::Kind::Mean, norm.axes, true};
  Value& centered = rewrite.binary(Sub, x, rewrite.builder.add(mean, {&x}));
  Value& variance = rewrite.builder.add(mean, {&rewrite.binary(Mul, centered, centered)});
  Value& gain = rewrite.unary(Unary::Kind::Rsqrt, rewrite.binary(Add, variance, norm.epsilon));
  Value* result = &rewrite.binary(Mul, centered, gain);
  if (Value* scale = rewrite.node.optional_input(1)) result = &rewrite.binary(Mul, *result, *scale);
  if (Value* bias = rewrite.node.optional_input(2)) result = &rewrite.binary(Add, *result, *bias);
  return result;
}

}  // namespace strop::formats::tflite
