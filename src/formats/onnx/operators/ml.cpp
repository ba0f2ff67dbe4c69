#include "formats/onnx/operators/ml.h"

#include <algorithm>
#include <numbers>

#include "ir/ops/movement.h"
#include "ir/ops/normalization.h"

namespace strop::formats::onnx {
namespace {

// With Winitzki's approximation of the inverse error function.
Term probit(Term probability) {
  constexpr double kShape = 0.147;
  const Term x = probability * 2 - 1;
  const Term below = x.scalar(1) - x;
  const Term logarithm = (below * (x + 1)).apply(Unary::Kind::Log);
  const Term middle = logarithm * 0.5 + 2 / (std::numbers::pi * kShape);
  const Term square = middle * middle;
  const Term root = (square - logarithm / kShape).apply(Unary::Kind::Sqrt);
  const Term magnitude = (root - middle).clamp(0, INFINITY).apply(Unary::Kind::Sqrt);
  return x.apply(Unary::Kind::Sign) * magnitude * std::numbers::sqrt2;
}

// A score of zero stays zero.
Term softmax_without_zeros(Term scores) {
  constexpr double kLargestZero = 1e-7;
  const Term powers = (scores - scores.reduce(Reduce::Kind::Max, {1})).apply(Unary::Kind::Exp);
  const Term counts = scores.apply(Unary::Kind::Abs) > kLargestZero;
  const Term kept = powers * where(counts, scores.scalar(1), scores);
  return kept / kept.reduce(Reduce::Kind::Sum, {1});
}

}  // namespace

PostTransform post_transform_of(Call& call) {
  constexpr auto kNames =
      std::to_array<std::string_view>({"NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO", "PROBIT"});
  const std::string name = call.text("post_transform", "NONE");
  const auto* found = std::ranges::find(kNames, name);
  if (found == kNames.end()) refuse("post_transform='{}' is not supported", name);
  return static_cast<PostTransform>(found - kNames.begin());
}

Term transformed(Term scores, PostTransform transform) {
  if (scores.size(1) == 1 && transform != PostTransform::Probit) return scores;
  switch (transform) {
    case PostTransform::Softmax: return scores.apply(Softmax{.axis = 1});
    case PostTransform::Logistic: return scores.apply(Unary::Kind::Sigmoid);
    case PostTransform::SoftmaxZero: return softmax_without_zeros(scores);
    case PostTransform::Probit: return probit(scores);
    case PostTransform::None: break;
  }
  return scores;
}

Term scores_of_both(Term score, LoneScore meaning, PostTransform transform) {
  if (transform == PostTransform::Probit) {
    refuse("post_transform='PROBIT' on one score for two classes is not supported");
  }
  if (transform == PostTransform::Logistic)
    return transformed(concat({-score, score}, 1), transform);
  return concat({meaning == LoneScore::Probability ? score.scalar(1) - score : -score, score}, 1);
}

Term feature_rows(Call& call) {
  const Term x = call.input().cast(DType::Float32);
  require(x.rank() == 1 || x.rank() == 2, "it takes rows of features, not {}",
          to_string(x.shape()));
  return x.rank() == 1 ? x.unsqueeze(0) : x;
}

Shape class_labels(Call& call, std::string_view name) {
  if (call.has("classlabels_strings") && !call.texts("classlabels_strings").empty()) {
    refuse("the model computes with its text labels. Train it with numbers as labels");
  }
  const Shape labels = call.integers(name);
  require(!labels.empty(), "it has no class labels");
  return labels;
}

Term labels_at(Term positions, const Shape& labels) {
  const Term indices = positions.flatten().cast(DType::Int64);
  if (labels == first_axes(std::ssize(labels))) return indices;
  return indices.emitter().integers({std::ssize(labels)}, labels).apply(Gather{}, {indices});
}

Term position_of_largest(Term scores) {
  return scores.apply(ArgReduce{ArgReduce::Kind::Max, scores.rank() - 1});
}

std::vector<float> optional_reals(Call& call, std::string_view name) {
  return call.has(name) ? call.reals(name) : std::vector<float>{};
}

Term float_constant(Call& call, std::string_view what, const std::vector<float>& values,
                    const Shape& shape) {
  require(std::ssize(values) == element_count(shape),
          "its '{}' has {} elements, where {} is needed", what, values.size(), to_string(shape));
  return call.emitter().constant(Tensor::of(shape, values));
}

}  // namespace strop::formats::onnx
