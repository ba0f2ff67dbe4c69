#include "passes/transposed.h"

#include <gtest/gtest.h>

#include <algorithm>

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
    const Tensor expected = reference::run(graph, {tensor}).front();
    SCOPED_TRACE(to_string(type) + " by " + to_string(permutation));
    ASSERT_TRUE(transposed(tensor, permutation) == expected) << "seed " << test::test_seed();
    if (type.elements() == 0) continue;

    const size_t slice = expected.bytes().size() / expected.shape()[0];
    const size_t offset = slice * random.integer(0, expected.shape()[0] - 1);
    std::vector<std::byte> tail(expected.bytes().size() - offset);
    transposed(tensor, permutation).copy_bytes(offset, tail);
    ASSERT_TRUE(std::ranges::equal(tail, expected.bytes().subspan(offset)))
        << "seed " << test::test_seed();
  }
}

}  // namespace
}  // namespace strop::passes
