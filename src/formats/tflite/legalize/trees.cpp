// TFLite has no trees. All of them go down a level at a time, by looking their nodes up in tables.

#include "formats/tflite/legalize/trees.h"

#include "ir/ops/movement.h"
#include "ir/ops/trees.h"

namespace strop::formats::tflite {
namespace {

// Branches come first, and then the leaves, which lead back to themselves.
struct NodeTables {
  explicit NodeTables(const Forest& forest) {
    const auto index_of = [&](Forest::Link link) {
      return Forest::is_leaf(link) ? static_cast<std::int32_t>(forest.branches.size()) + ~link
                                   : link;
    };
    for (const Forest::Branch& branch : forest.branches) {
      add(branch, index_of(branch.low), index_of(branch.high));
    }
    weights.resize(forest.leaves.size() * forest.targets);
    for (size_t leaf = 0; leaf < forest.leaves.size(); ++leaf) {
      const auto own = static_cast<std::int32_t>(lows.size());
      add({}, own, own);
      for (const auto& [target, value] : forest.leaves[leaf])
        weights[leaf * forest.targets + target] = value;
    }
    for (const Forest::Link root : forest.roots) roots.push_back(index_of(root));
  }

  void add(const Forest::Branch& test, std::int32_t low, std::int32_t high) {
    features.push_back(test.feature);
    thresholds.push_back(test.threshold);
    lows.push_back(low);
    highs.push_back(high);
    for_nan.push_back(test.nan_is_low ? low : high);
  }

  std::vector<std::int32_t> roots, features, lows, highs, for_nan;
  std::vector<float> thresholds, weights;
};

}  // namespace

Value* legalize_tree_ensemble(const Rewrite& rewrite) {
  const Forest& forest = *rewrite.node.as<TreeEnsemble>().forest;
  const Shape leaf_rows = {std::ssize(forest.leaves), forest.targets};
  validate({DType::Float32, leaf_rows});
  const NodeTables tables(forest);
  const auto constant = [&](const auto& values) {
    return rewrite.emitter.constant(Tensor::of({std::ssize(values)}, values));
  };
  const Term features = constant(tables.features);
  const Term thresholds = constant(tables.thresholds);
  const Term lows = constant(tables.lows);
  const Term highs = constant(tables.highs);
  const Term for_nan = tables.for_nan == tables.highs ? highs : constant(tables.for_nan);

  // Each position is for one tree and one row, with the rows innermost.
  const std::int64_t rows = rewrite.input().shape()[0];
  std::vector<std::int32_t> roots;
  std::vector<std::int32_t> row_starts;
  for (const std::int32_t root : tables.roots) {
    for (std::int64_t row = 0; row < rows; ++row) {
      roots.push_back(root);
      row_starts.push_back(static_cast<std::int32_t>(row * rewrite.input().shape()[1]));
    }
  }
  const Term starts = constant(row_starts);
  const Term x = rewrite.operand().flatten();
  Term at = constant(roots);
  const auto entry_in = [&](Term table) { return table.apply(Gather{}, {at}); };
  for (std::int64_t level = forest.depth(); level > 0; --level) {
    const Term feature =
        x.apply(Gather{}, {rows == 1 ? entry_in(features) : entry_in(features) + starts});
    const Term is_low = feature.apply(Binary::Kind::LessOrEqual, entry_in(thresholds));
    const Term low = entry_in(lows);
    Term next = where(is_low, low, entry_in(highs));
    if (&for_nan.value() != &highs.value()) {
      const Term is_number = feature.apply(Binary::Kind::Equal, feature);
      next = where(is_number, next, entry_in(for_nan));
    }
    at = next;
  }
  at = at - static_cast<double>(forest.branches.size());
  return &entry_in(rewrite.emitter.constant(Tensor::of(leaf_rows, tables.weights)))
              .unflatten(0, {std::ssize(tables.roots), rows})
              .reduce(Reduce::Kind::Sum, {0}, false)
              .value();
}

}  // namespace strop::formats::tflite
