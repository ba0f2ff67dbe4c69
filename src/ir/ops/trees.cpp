#include "ir/ops/trees.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "support/error.h"
#include "support/text.h"

namespace strop {

std::vector<double> Forest::visits() const {
  std::vector<double> visits(branches.size());
  const auto arrive = [&](Link link, double share) {
    if (!is_leaf(link)) visits[link] += share;
  };
  for (const Link root : roots) arrive(root, 1);
  for (size_t index = branches.size(); index-- > 0;) {
    arrive(branches[index].low, visits[index] / 2);
    arrive(branches[index].high, visits[index] / 2);
  }
  return visits;
}

double Forest::total_visits() const {
  const std::vector<double> each = visits();
  return std::accumulate(each.begin(), each.end(), 0.0);
}

std::int64_t Forest::depth() const {
  std::vector<std::int64_t> heights;
  const auto height = [&](Link link) { return is_leaf(link) ? 0 : heights[link]; };
  heights.reserve(branches.size());
  for (const Branch& branch : branches) {
    heights.push_back(1 + std::max(height(branch.low), height(branch.high)));
  }
  return heights.empty() ? 0 : std::ranges::max(heights);
}

std::int32_t order_key(float number) {
  if (std::isnan(number)) return -std::bit_cast<std::int32_t>(INFINITY) - 1;
  const auto bits = std::bit_cast<std::int32_t>(number);
  return bits < 0 ? INT32_MIN - bits : bits;
}

Forest::Link ForestBuilder::leaf(Forest::Leaf weights) {
  std::ranges::stable_sort(weights, {}, &Forest::Weight::target);
  Forest::Leaf merged;
  for (const auto& [target, value] : weights) {
    if (merged.empty() || merged.back().target != target) merged.push_back({target});
    merged.back().value += value;
  }
  std::erase_if(merged, [](const Forest::Weight& weight) { return weight.value == 0; });

  const auto [entry, is_new] =
      links_of_leaves_.try_emplace(merged, ~static_cast<Forest::Link>(forest_.leaves.size()));
  if (is_new) forest_.leaves.push_back(std::move(merged));
  return entry->second;
}

Forest::Link ForestBuilder::branch(Forest::Branch branch) {
  if (branch.low == branch.high) return branch.low;
  if (order_key(branch.threshold) == 0) branch.threshold = 0;
  forest_.features = std::max<std::int64_t>(forest_.features, branch.feature + 1);
  forest_.branches.push_back(branch);
  return static_cast<Forest::Link>(forest_.branches.size() - 1);
}

TensorType TreeEnsemble::infer(TensorTypes inputs) const {
  require_inputs(inputs, 1, 1);
  const TensorType& rows = inputs[0];
  require(rows.is_float32() && rows.rank() == 2 && rows.shape[1] >= forest->features,
          "it takes float rows of at least {}, not {}", counted(forest->features, "feature"),
          to_string(rows));
  return {DType::Float32, {rows.shape[0], forest->targets}};
}

std::string TreeEnsemble::attributes() const {
  return fmt::format("{}, {}", counted(std::ssize(forest->roots), "tree"),
                     counted(std::ssize(forest->branches), "test"));
}

}  // namespace strop
