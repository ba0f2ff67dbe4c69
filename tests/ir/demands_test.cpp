#include "ir/demands.h"

#include "ir/allowance.h"
#include "ir/builder.h"
#include "ir/ops/binary.h"
#include "ir/ops/conversion.h"
#include "ir/ops/pool.h"
#include "testing/checks.h"

namespace strop {
namespace {

TensorType half_gibibyte() { return {DType::Float32, {1 << 27}}; }

TEST(DemandsTest, TensorsCountOnlyWhileTheyLive) {
  Graph graph;
  const Builder builder(graph);
  std::vector<Value*> chain = {&graph.add_input("x", half_gibibyte())};
  for (int i = 0; i < 20; ++i)
    chain.push_back(&builder.add(Binary{}, {chain.back(), chain.back()}));
  check_demands(graph);

  for (Value* link : chain) builder.add(Binary{}, {link, chain.back()});
  EXPECT_TRUE(test::fails_with("11.0 GiB of tensors at once", [&] { check_demands(graph); }));
}

TEST(DemandsTest, WeightsThatAreWidenedUpFrontAreNotLiveTensors) {
  Graph graph;
  const Builder builder(graph);
  Value& stored = builder.constant(Tensor({DType::Int8, {1 << 20}}));
  std::vector<Value*> widened(1100);
  for (Value*& weights : widened) weights = &builder.add(Cast{DType::Float32}, {&stored});
  Value* sum = &graph.add_input("x", {DType::Float32, {1 << 20}});
  for (Value* weights : widened) sum = &builder.add(Binary{}, {sum, weights});
  EXPECT_NO_THROW(check_demands(graph));
}

TEST(DemandsTest, PoolingCountsEveryElementOfEveryWindow) {
  Graph graph;
  Value& x = graph.add_input("x", {DType::Float32, {1, 8192, 8192, 1}});
  Builder(graph).add(Pool{.kernel = {4096, 4096}}, {&x});
  EXPECT_TRUE(test::fails_with("operations, which is the limit", [&] { check_demands(graph); }));
}

TEST(AllowanceTest, EachAppliesWhileItLives) {
  const auto allocate = [] { const Tensor tensor({DType::Int8, {600}}); };
  {
    const Allowance outer(1000);
    const Allowance inner(0);
    Allowance::raise(1 << 20);
    allocate();
    EXPECT_TRUE(test::fails_with("unpacks to more than 1000 B", allocate));
  }
  EXPECT_NO_THROW(allocate());
}

}  // namespace
}  // namespace strop
