#include "passes/transposed.h"

#include <gtest/gtest.h>

#include "ir/builder.h"
#include "reference/reference.h"
#include "testing/random.h"

namespace strop::passes {
namespace {

TEST(Transposed, MatchesTheReference) {
  test::Random random;
  for (int i = 0; i < test::case_count(200); ++i) {
    TensorType type = {random.pick({DType::Float32, DType::Int8, DType::Int64, DType::Bool})};
    Axes permutation;
    for (auto rank = random.integer(1, 4); rank > 0; --rank) {
      permutation.insert(permutation.begin() + random.integer(0, type.rank()), type.rank());
      type.shape.push_back(random.pick({0, 1, 1, 2, 3, 3, 5, 16, 19}));
    }
    const Tensor tensor = random.tensor(type);
    Graph graph;
    graph.add_output("y", Builder(graph).transpose(graph.add_input("x", type), permutation));
    ASSERT_TRUE(transposed(tensor, permutation) == reference::run(graph, {tensor}).front())
        << to_string(type) << " by " << to_string(permutation) << ", seed " << test::test_seed();
  }
}

}  // namespace
}  // namespace strop::passes
