#pragma once

// TFLite's own forms of the operators in ir/ops/selection.h. Only `legalize` makes the two structs.

#include <array>
#include <string_view>

#include "ir/ops/selection.h"

namespace strop::formats::tflite {

constexpr std::string_view kDetectorOperator = "TFLite_Detection_PostProcess";

/// The options that hold `Detect::divisors`.
constexpr auto kBoxDivisorOptions =
    std::to_array<std::string_view>({"y_scale", "x_scale", "h_scale", "w_scale"});

/// TOPK_V2: the greatest elements along the last axis, and their int32 positions.
struct TopKWithElements {
  std::int64_t count = 1;

  static std::string_view name() { return "TopK"; }
  std::vector<TensorType> infer(TensorTypes inputs) const {
    const Shape shape = TopK{inputs[0].rank() - 1, count}.infer(inputs).shape;
    return {inputs[0].with_shape(shape), {DType::Int32, shape}};
  }
  static Effect effect() { return Effect::Computes; }
  static Access access() { return {Access::Pattern::Unknown}; }
  bool operator==(const TopKWithElements&) const = default;
};

/// NON_MAX_SUPPRESSION_V4, of boxes [N,4] and scores [N]: the int32 positions of the boxes that are
/// kept, filled up with zeros, and their number.
struct SuppressionOfOneClass {
  Suppression suppression;

  static std::string_view name() { return "NonMaxSuppression"; }
  std::vector<TensorType> infer(TensorTypes /*inputs*/) const {
    return {{DType::Int32, {suppression.most_kept}}, {DType::Int32, {}}};
  }
  static Effect effect() { return Effect::Computes; }
  static Access access() { return {Access::Pattern::Unknown}; }
  bool operator==(const SuppressionOfOneClass&) const = default;
};

}  // namespace strop::formats::tflite
