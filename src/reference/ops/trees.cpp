#include "ir/ops/trees.h"

#include <algorithm>
#include <cmath>

#include "reference/ops/ops.h"

namespace strop::reference {

Kernel prepare_tree_ensemble(const Node& node) {
  const std::int64_t rows = node.input(0).shape()[0];
  const std::int64_t features = node.input(0).shape()[1];
  return [=, forest = node.as<TreeEnsemble>().forest](Inputs inputs, Outputs outputs) {
    for (std::int64_t row = 0; row < rows; ++row) {
      const float* x = static_cast<const float*>(inputs[0]) + row * features;
      float* sums = static_cast<float*>(outputs[0]) + row * forest->targets;
      std::fill_n(sums, forest->targets, 0.0F);
      for (Forest::Link link : forest->roots) {
        while (!Forest::is_leaf(link)) {
          const Forest::Branch& branch = forest->branches[link];
          const float feature = x[branch.feature];
          const bool is_low = std::isnan(feature) ? branch.nan_is_low : feature <= branch.threshold;
          link = is_low ? branch.low : branch.high;
        }
        for (const auto& [target, value] : forest->leaf(link)) sums[target] += value;
      }
    }
  };
}

}  // namespace strop::reference
