#include "testing/random_forest.h"

#include <cmath>

#include "ir/builder.h"
#include "ir/ops/trees.h"

namespace strop::test {
namespace {

class RandomForest {
 public:
  explicit RandomForest(Random& random) : random_(random) {}

  Value& add_to(Graph& graph) && {
    for (std::int64_t tree = random_.integer(1, 20); tree > 0; --tree) {
      builder_.add_tree(grow(random_.integer(0, 7)));
    }
    Value& rows = graph.add_input("x", {DType::Float32, {random_.integer(1, 5), features_}});
    return Builder(graph).add(TreeEnsemble{std::move(builder_).finish()}, {&rows});
  }

 private:
  std::int32_t below(std::int64_t count) {
    return static_cast<std::int32_t>(random_.integer(0, count - 1));
  }

  Forest::Link leaf() {
    Forest::Leaf weights(random_.pick({0, 1, 1, 1, 2, 9}));
    for (Forest::Weight& weight : weights) {
      weight = {below(targets_), random_.chance(0.5) ? 0.1F : random_.real(-1, 1)};
    }
    return builder_.leaf(weights);
  }

  Forest::Link grow(std::int64_t depth) {
    if (depth == 0 || random_.chance(0.15)) return leaf();
    const float threshold = random_.real(-1, 1);
    Forest::Branch branch = {below(features_),
                             is_coarse_ ? std::round(threshold * 16 + 8) / 16 : threshold,
                             random_.chance(0.2)};
    branch.low = grow(depth - 1);
    branch.high = grow(depth - 1);
    const Forest::Link link = builder_.branch(branch);
    if (!random_.chance(0.1)) return link;
    branch.feature = below(features_);  // A second parent for one side.
    branch.high = link;
    return builder_.branch(branch);
  }

  Random& random_;
  std::int64_t features_ = random_.pick({1, 4, 40, 300});
  std::int64_t targets_ = random_.pick({1, 3, 14});
  bool is_coarse_ = random_.chance(0.5);
  ForestBuilder builder_{targets_};
};

}  // namespace

Value& add_random_forest(Graph& graph, Random& random) {
  return RandomForest(random).add_to(graph);
}

}  // namespace strop::test
