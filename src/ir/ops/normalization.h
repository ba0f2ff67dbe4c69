#pragma once

#include "ir/op.h"

namespace strop {

/// softmax(beta * x) along `axis`, or its logarithm.
struct Softmax {
  int axis = 0;
  float beta = 1;
  bool log = false;
  bool widens = false;  ///< An int8 input gives int16 probabilities.

  std::string_view name() const { return log ? "LogSoftmax" : "Softmax"; }
  TensorType infer(TensorTypes inputs) const;
  std::string attributes() const;
  static Effect effect() { return Effect::Computes; }
  Access access() const { return {Access::Pattern::AlongAxes, {axis}}; }
  bool operator==(const Softmax&) const = default;
};

/// (x - mean) / sqrt(variance + epsilon) over `axes`. Optional inputs: a scale, then a bias, which
/// broadcast against x. Group and instance norm are this around a reshape; batch norm, whose
/// statistics are constants, is a `Mul` and an `Add`.
struct LayerNorm {
  Axes axes;  ///< Ascending.
  float epsilon = 1e-5F;

  static std::string_view name() { return "LayerNorm"; }
  TensorType infer(TensorTypes inputs) const;
  std::string attributes() const;
  static Effect effect() { return Effect::Computes; }
  Access access() const {
    return {.pattern = Access::Pattern::AlongAxes, .axes = axes, .first_broadcast = 1};
  }
  bool operator==(const LayerNorm&) const = default;
};

}  // namespace strop
