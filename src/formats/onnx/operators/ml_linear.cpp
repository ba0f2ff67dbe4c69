// ONNX-ML's linear models and support vector machines.

#include <algorithm>

#include "formats/lowering/products.h"
#include "formats/onnx/operators/ml.h"
#include "formats/onnx/operators/ml_support_vectors.h"
#include "ir/ops/coupling.h"

namespace strop::formats::onnx {
namespace {

Term coefficient_rows(Call& call, std::int64_t rows, std::int64_t columns) {
  return float_constant(call, "coefficients", call.reals("coefficients"), {rows, columns});
}

Term linear_scores(Call& call, std::int64_t count) {
  const Term x = feature_rows(call);
  const std::vector<float> intercepts = optional_reals(call, "intercepts");
  std::optional<Term> bias;
  if (!intercepts.empty()) bias = float_constant(call, "intercepts", intercepts, {count});
  return linear(x, coefficient_rows(call, count, x.size(1)), bias);
}

Term linear_regressor(Call& call) {
  return transformed(linear_scores(call, call.integer("targets", 1)), post_transform_of(call));
}

Terms linear_classifier(Call& call) {
  call.ignore({"multi_class"});  // It tells how the model was trained.
  const Shape labels = class_labels(call, "classlabels_ints");
  const PostTransform transform = post_transform_of(call);
  const std::int64_t given = std::ssize(optional_reals(call, "intercepts"));
  const Term scores = linear_scores(call, given > 0 ? given : std::ssize(labels));
  if (scores.size(1) == 1) {
    if (labels.size() != 2) return {labels_at(scores > 0, {0, 1}), transformed(scores, transform)};
    return {labels_at(scores > 0, labels),
            scores_of_both(scores, LoneScore::Probability, transform)};
  }
  require(scores.size(1) == std::ssize(labels), "it has {} labels for {} scores", labels.size(),
          scores.size(1));
  return {labels_at(position_of_largest(scores), labels), transformed(scores, transform)};
}

// A machine without support vectors has weights in their place.
Term primal_scores(Call& call, std::int64_t count) {
  call.ignore({"kernel_type", "kernel_params", "support_vectors"});
  const Term x = feature_rows(call);
  return linear(x, coefficient_rows(call, count, x.size(1)), {});
}

Term svm_regressor(Call& call) {
  call.expect("post_transform", "NONE");
  const std::int64_t count = call.integer("n_supports", 0);
  const float rho = call.real("rho");
  const Term score = count == 0
                         ? primal_scores(call, 1) + rho
                         : svm_margins(call, {count}, 1, {{.shares = {{0, 0}}, .offset = rho}});
  return call.flag("one_class") ? where(score > 0, score.scalar(1), score.scalar(-1)) : score;
}

// [N,pairs]: for each pair of classes i < j in order, a margin that is positive if i wins. The
// vectors of a class have a row of coefficients against each other class.
Term pairwise_margins(Call& call, const Shape& counts) {
  const std::int64_t classes = std::ssize(counts);
  require(std::ranges::all_of(counts, [](std::int64_t n) { return n >= 0 && n <= INT32_MAX; }),
          "its 'vectors_per_class' are out of range");
  const std::vector<float> rho = call.reals("rho");
  require(std::ssize(rho) == PairwiseCoupling{classes}.pairs(),
          "its 'rho' has {} elements, not one for each pair of {} classes", rho.size(), classes);
  if (classes == 2) {
    return svm_margins(call, {counts[0] + counts[1]}, 1, {{.shares = {{0, 0}}, .offset = rho[0]}});
  }
  std::vector<SvmDecision> decisions;
  for (std::int64_t i = 0; i < classes; ++i) {
    for (std::int64_t j = i + 1; j < classes; ++j)
      decisions.push_back({.shares = {{i, j - 1}, {j, i}}, .offset = rho[decisions.size()]});
  }
  return svm_margins(call, counts, classes - 1, decisions);
}

Term most_voted(Term margins, std::int64_t classes) {
  const Term first_wins = margins > 0;
  if (classes == 2) return first_wins.apply(Unary::Kind::Not);
  // Row i lists the votes that class i can get: those of `first_wins`, then their opposites.
  std::vector<Shape> ballots(classes);
  for (std::int64_t i = 0, pair = 0; i < classes; ++i) {
    for (std::int64_t j = i + 1; j < classes; ++j, ++pair) {
      ballots[i].push_back(pair);
      ballots[j].push_back(margins.size(1) + pair);
    }
  }
  Shape positions;
  for (const Shape& row : ballots) positions.insert(positions.end(), row.begin(), row.end());
  const Term votes = concat({first_wins, first_wins.apply(Unary::Kind::Not)}, 1);
  return position_of_largest(votes.gather(1, positions)
                                 .cast(DType::Int32)
                                 .unflatten(1, {classes, classes - 1})
                                 .reduce(Reduce::Kind::Sum, {2}, false));
}

// Platt's scaling of each margin, and then their coupling.
Term class_probabilities(Call& call, Term margins, std::int64_t classes) {
  constexpr float kLeast = 1e-7F;
  const auto per_pair = [&](std::string_view name) {
    return -float_constant(call, name, call.reals(name), {margins.size(1)});
  };
  const Term scaled = margins * per_pair("prob_a");
  const Term wins = (scaled + per_pair("prob_b")).apply(Unary::Kind::Sigmoid);
  return wins.clamp(kLeast, 1 - kLeast).apply(PairwiseCoupling{classes});
}

Terms primal_classifier(Call& call, const Shape& labels, PostTransform transform) {
  const std::vector<float> rho = call.reals("rho");
  require(!rho.empty(), "its 'rho' is empty");
  const Term scores = primal_scores(call, std::ssize(labels)) + rho.front();
  Term position = position_of_largest(scores);
  if (labels.size() == 2) {
    const Term largest = scores.reduce(Reduce::Kind::Max, {1}, false);
    const Term is_second = std::ranges::min(call.reals("coefficients")) >= 0
                               ? largest.apply(Binary::Kind::GreaterOrEqual, 0.5)
                               : largest > 0;
    position = where(is_second, position.scalar(1), position);
  }
  return {labels_at(position, labels), transformed(scores, transform)};
}

Terms svm_classifier(Call& call) {
  const Shape labels = class_labels(call, "classlabels_ints");
  const std::int64_t classes = std::ssize(labels);
  require(classes >= 2, "it has only one class");
  const PostTransform transform = post_transform_of(call);
  const Shape counts = call.integers("vectors_per_class", Shape{});
  if (counts.empty()) return primal_classifier(call, labels, transform);
  require(counts.size() == labels.size(), "it has {} labels, but vectors for {} classes", classes,
          counts.size());

  const Term margins = pairwise_margins(call, counts);
  const Term label = labels_at(most_voted(margins, classes), labels);
  if (optional_reals(call, "prob_a").size() + optional_reals(call, "prob_b").size() > 0) {
    return {label, transformed(class_probabilities(call, margins, classes), transform)};
  }
  if (classes > 2) return {label, transformed(margins, transform)};
  const bool is_plain = transform == PostTransform::None;
  return {label, scores_of_both(margins, is_plain ? LoneScore::Margin : LoneScore::Probability,
                                transform)};
}

constexpr auto kMlLinearOperators = std::to_array<OnnxOperator>({
    {"ai.onnx.ml.LinearClassifier", linear_classifier},
    {"ai.onnx.ml.LinearRegressor", linear_regressor},
    {"ai.onnx.ml.SVMClassifier", svm_classifier},
    {"ai.onnx.ml.SVMRegressor", svm_regressor},
});

}  // namespace

OnnxFamily ml_linear_operators() { return kMlLinearOperators; }

}  // namespace strop::formats::onnx
