#pragma once

#include "ir/op.h"
#include "support/error.h"

namespace strop {

/// From the probability that class i beats class j, for each pair i < j in order, to that of each
/// class: [N,pairs] to [N,classes]. This is the second method of Wu, Lin and Weng. It stops where
/// LIBSVM does, well before it has converged, so its steps are part of the result.
struct PairwiseCoupling {
  static constexpr int kMostRounds = 100;

  std::int64_t classes = 2;

  std::int64_t pairs() const { return classes * (classes - 1) / 2; }
  float tolerance() const { return 0.005F / static_cast<float>(classes); }

  static std::string_view name() { return "PairwiseCoupling"; }
  TensorType infer(TensorTypes inputs) const {
    require_inputs(inputs, 1, 1);
    require(inputs[0].is_float32() && inputs[0].rank() == 2 && inputs[0].shape[1] == pairs(),
            "it takes rows of {} floats, not {}", pairs(), to_string(inputs[0]));
    return {DType::Float32, {inputs[0].shape[0], classes}};
  }
  static Effect effect() { return Effect::Computes; }
  static Access access() { return {Access::Pattern::Matrix, {1}}; }
  bool operator==(const PairwiseCoupling&) const = default;
};

}  // namespace strop
