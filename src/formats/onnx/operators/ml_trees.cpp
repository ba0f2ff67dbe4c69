// ONNX-ML's tree ensembles: from the sums of the leaves to scores and labels.

#include <algorithm>
#include <set>

#include "formats/onnx/operators/ml.h"
#include "formats/onnx/operators/ml_stored_trees.h"

namespace strop::formats::onnx {
namespace {

// In the order of the codes of `TreeEnsemble`.
enum class Aggregate { Average, Sum, Min, Max };

class TreeScores {
 public:
  TreeScores(Term x, StoredTrees trees, std::int64_t targets)
      : x_(x), trees_(std::move(trees)), targets_(targets) {}

  const StoredTrees& trees() const { return trees_; }

  /// Of the first `count` targets, where no leaf lists another.
  Term sums(std::int64_t count) const {
    return walk(count, [](const Forest::Leaf& leaf, size_t) { return leaf; });
  }

  /// Whether a leaf that a row comes to lists each target, if only with zero.
  Term is_listed() const {
    return walk(targets_, [](const Forest::Leaf& leaf, size_t) { return as_ones(leaf); }) > 0;
  }

  /// For each target, whether some tree lists it in all its leaves.
  std::vector<bool> always_listed() const {
    const auto marks = trees_.forest(
        x_.size(1), targets_, [](const Forest::Leaf& leaf, size_t) { return as_ones(leaf); });
    std::vector<bool> listed(targets_);
    for (const Forest::Link root : marks->roots) {
      if (!Forest::is_leaf(root)) continue;  // A tree whose leaves are all alike is one leaf.
      for (const Forest::Weight& weight : marks->leaf(root)) listed[weight.target] = true;
    }
    return listed;
  }

  Term aggregated(Aggregate how) const {
    if (how == Aggregate::Sum) return sums(targets_);
    if (how == Aggregate::Average) return sums(targets_) / static_cast<double>(trees_.roots.size());

    const bool is_max = how == Aggregate::Max;
    const Term counts = by_tree(as_ones) > 0;
    const Term weights = by_tree([](Forest::Leaf leaf) { return leaf; });
    const Term extreme = where(counts, weights, x_.scalar(is_max ? -HUGE_VAL : HUGE_VAL))
                             .reduce(is_max ? Reduce::Kind::Max : Reduce::Kind::Min, {1}, false);
    return where(is_listed(), extreme, x_.scalar(0));
  }

 private:
  static Forest::Leaf as_ones(Forest::Leaf leaf) {
    for (Forest::Weight& weight : leaf) weight.value = 1;
    return leaf;
  }

  Term walk(std::int64_t columns, const StoredTrees::Weigh& weigh) const {
    validate({DType::Float32, {x_.size(0), columns}});
    return x_.apply(TreeEnsemble{trees_.forest(x_.size(1), columns, weigh)});
  }

  // [N,trees,targets].
  Term by_tree(Forest::Leaf (*change)(Forest::Leaf)) const {
    const std::int64_t count = std::ssize(trees_.roots);
    const auto in_own_columns = [&](const Forest::Leaf& stored, size_t tree) {
      Forest::Leaf leaf = change(stored);
      for (Forest::Weight& weight : leaf)
        weight.target += static_cast<std::int32_t>(tree * targets_);
      return leaf;
    };
    return walk(count * targets_, in_own_columns).unflatten(1, {count, targets_});
  }

  Term x_;
  StoredTrees trees_;
  std::int64_t targets_;
};

std::int64_t target_count(Call& call) {
  const std::int64_t targets = call.integer("n_targets");
  require(targets > 0, "it has no targets");
  validate({DType::Float32, {targets}});
  return targets;
}

std::vector<float> base_values(Call& call) {
  const std::vector<double> values = tree_reals(call, "base_values");
  return Doubles{{std::ssize(values)}, values}.rounded_to(DType::Float32).to_floats();
}

Term with_base(Call& call, Term scores, const std::vector<float>& base) {
  if (base.empty()) return scores;
  return scores + float_constant(call, "base_values", base, {scores.size(1)});
}

Term tree_regressor(Call& call) {
  constexpr auto kNames = std::to_array<std::string_view>({"AVERAGE", "SUM", "MIN", "MAX"});
  const std::string name = call.text("aggregate_function", "SUM");
  const auto* found = std::ranges::find(kNames, name);
  if (found == kNames.end()) refuse("aggregate_function='{}' is not supported", name);

  const std::int64_t targets = target_count(call);
  const TreeScores scores(feature_rows(call), StoredTrees::with_node_ids(call, "target", targets),
                          targets);
  const Term result = scores.aggregated(static_cast<Aggregate>(found - kNames.begin()));
  return transformed(with_base(call, result, base_values(call)), post_transform_of(call));
}

template <typename Code>
Code tree_code(Call& call, std::string_view name, Code fallback, Code last) {
  const std::int64_t code = call.integer(name, static_cast<std::int64_t>(fallback));
  if (code < 0 || code > static_cast<std::int64_t>(last))
    refuse("{}={} is not supported", name, code);
  return static_cast<Code>(code);
}

Term tree_ensemble(Call& call) {
  const std::int64_t targets = target_count(call);
  const TreeScores scores(feature_rows(call), StoredTrees::with_leaf_lists(call, targets), targets);
  const Term result =
      scores.aggregated(tree_code(call, "aggregate_function", Aggregate::Sum, Aggregate::Max));
  const PostTransform transform =
      tree_code(call, "post_transform", PostTransform::None, PostTransform::Probit);
  if (transform == PostTransform::Softmax || transform == PostTransform::Logistic) {
    refuse(
        "onnxruntime and the standard swap the meanings of post_transform 1 and 2. Set it to 0, "
        "and add a Softmax or a Sigmoid");
  }
  return transformed(result, transform);
}

// Exporters give the second class's score under the first one's id. Whether that is a probability
// or a margin shows only in the signs of the weights.
Terms two_class_results(Call& call, const TreeScores& scores, const Shape& labels) {
  const PostTransform transform = post_transform_of(call);
  const std::vector<float> base = base_values(call);
  require(base.size() <= 2, "it has {} base values for 2 classes", base.size());
  std::set<std::int32_t> listed;
  bool has_negative = false;
  for (const StoredTrees::Node& node : scores.trees().nodes) {
    for (const auto& [target, value] : node.weights) {
      listed.insert(target);
      has_negative |= value < 0;
    }
  }
  const bool is_probability = listed.size() == 1 && !has_negative;
  const auto label_for = [&](Term score) {
    return labels_at(score > (is_probability ? 0.5 : 0), listed.size() == 1 ? labels : Shape{0, 1});
  };

  if (!listed.contains(1)) {
    if (base.size() == 2) {
      const Term both = with_base(call, scores.sums(2), {base[0], 0});
      return {label_for(both.at(1, 0)), transformed(both, transform)};
    }
    const Term score = with_base(call, scores.sums(1), base);
    return {label_for(score),
            scores_of_both(score, is_probability ? LoneScore::Probability : LoneScore::Margin,
                           transform)};
  }
  if (!scores.always_listed()[1]) {
    refuse("only some of its leaves score the second of two classes. Give each leaf both weights");
  }
  if (!listed.contains(0) && base.size() == 2) {
    refuse(
        "onnxruntime ignores trees that score only the second class if there are two base values. "
        "Give one or none");
  }
  Term both = scores.sums(2);
  if (listed.contains(0) && base.size() == 1) both = with_base(call, both, {base[0], 0});
  if (base.size() == 2) {
    both = scores_of_both(both.slice(1, 0, 1) + base[1], LoneScore::Margin, PostTransform::None);
  }
  return {label_for(both.at(1, 1)), transformed(both, transform)};
}

Terms tree_classifier(Call& call) {
  const Shape labels = class_labels(call, "classlabels_int64s");
  const std::int64_t classes = std::ssize(labels);
  if (classes == 1) refuse("it has only one class. Train it on two or more");
  const TreeScores scores(feature_rows(call), StoredTrees::with_node_ids(call, "class", classes),
                          classes);
  if (classes == 2) return two_class_results(call, scores, labels);

  const std::vector<float> base = base_values(call);
  const Term sums = with_base(call, scores.sums(classes), base);
  // A class that none of a row's leaves lists cannot win, even against negative scores.
  const bool all_compete = !base.empty() || scores.always_listed() == std::vector(classes, true);
  const Term ranked = all_compete ? sums : where(scores.is_listed(), sums, sums.scalar(-HUGE_VAL));
  return {labels_at(position_of_largest(ranked), labels),
          transformed(sums, post_transform_of(call))};
}

constexpr auto kMlTreeOperators = std::to_array<OnnxOperator>({
    {"ai.onnx.ml.TreeEnsemble", tree_ensemble},
    {"ai.onnx.ml.TreeEnsembleClassifier", tree_classifier},
    {"ai.onnx.ml.TreeEnsembleRegressor", tree_regressor},
});

}  // namespace

OnnxFamily ml_tree_operators() { return kMlTreeOperators; }

}  // namespace strop::formats::onnx
