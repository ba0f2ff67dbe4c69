#include <algorithm>
#include <numeric>
#include <utility>
#include "formats/tflite/legalize/interval.h"
#include "formats/tflite/legalize/rewrite.h"
#include "formats/tflite/narrow_arg_reduce.h"
#include "ir/ops/conversion.h"
#include "ir/ops/normalization.h"

namespace strop::formats::tflite {
namespace {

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
  if (softmax.widens) return Quantization::per_tensor(1.0F / 65536, INT16_MIN);
  return softmax.log ? Quantization::per_tensor(16.0F / 256, INT8_MAX)
                     : Quantization::per_tensor(1.0F / 256, INT8_MIN);
}

// TFLite Micro has no REDUCE_PROD, so the halves of each axis are multiplied until one is left.
Value& product_by_halves(const Rewrite& rewrite) {
  Term x = rewrite.operand();
  for (const int axis : rewrite.node.as<Reduce>().axes) {
    while (x.size(axis) > 1) {
      const std::int64_t half = x.size(axis) / 2;
      const Term front = x.slice(axis, 0, half);
      Terms parts = {front * x.slice(axis, half, half)};
      if (x.size(axis) % 2 == 1) parts.push_back(x.slice(axis, 2 * half, 1));
      x = concat(parts, axis);
    }
  }
  return x.reshape(rewrite.output().shape).value();
}

Value& truncated_mean(const Rewrite& rewrite) {
  Reduce sum = rewrite.node.as<Reduce>();
  sum.kind = Reduce::Kind::Sum;
  const auto count =
      static_cast<std::int32_t>(element_count(permute(rewrite.input().shape(), sum.axes)));
  const Interval each = interval_of(rewrite.input());
  if (!integers_in(DType::Int32).contains({each.min * count, each.max * count})) {
    return rewrite.carried_in(DType::Int64);
  }
  return (rewrite.term(rewrite.with_data(sum, rewrite.input())) / count).value();
}

}  // namespace

Value* legalize_reduce(const Rewrite& rewrite) {
  const auto& reduce = rewrite.node.as<Reduce>();
  const Axes& axes = reduce.axes;
  Value& x = rewrite.input();
  if (reduce.kind == Reduce::Kind::Product) return &product_by_halves(rewrite);
  if (reduce.kind == Reduce::Kind::Mean && x.dtype() == DType::Int32)
    return &truncated_mean(rewrite);
  if (!axes.empty() && axes.size() <= kMaxReducedAxes && x.rank() <= kMaxKernelRank) return nullptr;

  const int count = static_cast<int>(axes.size());
  const bool are_adjacent = count > 0 && axes.back() - axes.front() == count - 1;
  Value& ordered = are_adjacent ? x : rewrite.builder.transpose(x, with_axes_last(axes, x.rank()));
  const int first = are_adjacent ? axes.front() : x.rank() - count;
  Value& view = rewrite.as_three_axes(ordered, first, first + count - 1);
  return &rewrite.builder.reshape(rewrite.with_data(Reduce{reduce.kind, {1}}, view),
                                  rewrite.output().shape);
}

Value* legalize_arg_reduce(const Rewrite& rewrite) {
  const auto& search = rewrite.node.as<ArgReduce>();
  if (const Term x = rewrite.operand(); x.dtype() == DType::Int64) {
    // No runtime searches int64, so search for the first element that equals the extreme.
    const auto kind = search.kind == ArgReduce::Kind::Max ? Reduce::Kind::Max : Reduce::Kind::Min;
    const Term extreme = x.reduce(kind, {search.axis});
    return &rewrite.with_data(ArgReduce{ArgReduce::Kind::Max, search.axis},
                              x.apply(Binary::Kind::Equal, extreme).value());
  }
  const NarrowArgReduce narrow = {search};
  return &rewrite.builder.add(Cast{DType::Int64}, {&rewrite.with_data(narrow, rewrite.input())});
}

Value* legalize_softmax(const Rewrite& rewrite) {
  Softmax softmax = rewrite.node.as<Softmax>();
  const Builder& builder = rewrite.builder;
  Value& x = rewrite.input();
  if (x.dtype() == DType::UInt8) return &rewrite.through_int8(softmax);
  if (x.type().is_quantized() &&
      (rewrite.output().quantization != softmax_scale(softmax, x.dtype()) ||
       softmax.beta * x.quantization().scale() < kMinKernelScale)) {
    return &rewrite.approximated_in_floats();
  }

  if (softmax.log && softmax.beta != 1) {
    if (x.type().is_quantized()) return &rewrite.approximated_in_floats();
    const Term scaled = rewrite.operand() * std::exchange(softmax.beta, 1);
    return &rewrite.with_data(softmax, scaled.value());
  }
  const int axis = std::exchange(softmax.axis, x.rank() - 1);
  if (axis == softmax.axis) return nullptr;
  const Axes order = with_axes_last({axis}, x.rank());
  return &builder.transpose(rewrite.with_data(softmax, builder.transpose(x, order)),
                            inverse_permutation(order));
}

Value* legalize_layer_norm(const Rewrite& rewrite) {
  if (rewrite.input().type().is_quantized()) return &rewrite.approximated_in_floats();

  const auto& norm = rewrite.node.as<LayerNorm>();
  const Reduce mean = {Reduce::Kind::Mean, norm.axes, true};
  const Term x = rewrite.operand();
  const Term centered = x - x.apply(mean);
  const Term variance = (centered * centered).apply(mean);
  Term result = centered * (variance + norm.epsilon).apply(Unary::Kind::Rsqrt);
  if (Value* scale = rewrite.node.optional_input(1)) result = result * rewrite.term(*scale);
  if (Value* bias = rewrite.node.optional_input(2)) result = result + rewrite.term(*bias);
  return &result.value();
}

}  // namespace strop::formats::tflite
