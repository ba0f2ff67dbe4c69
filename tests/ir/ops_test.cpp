#include "ir/ops/conv.h"
#include "ir/ops/movement.h"
#include "ir/ops/pool.h"
#include "testing/checks.h"

namespace strop {
namespace {

std::vector<TensorType> floats_of(const std::vector<Shape>& shapes) {
  std::vector<TensorType> types;
  types.reserve(shapes.size());
  for (const Shape& shape : shapes) types.push_back({DType::Float32, shape});
  return types;
}

// The sizes are PyTorch's for the same arguments.
TEST(ShapeRuleTest, Convolutions) {
  const Conv conv = {.window = {{2, 2, 3, 3}}, .groups = 2};
  const auto conv_inputs = floats_of({{1, 33, 8}, {12, 3, 4}});
  EXPECT_EQ(conv.infer(conv_inputs).shape, (Shape{1, 18, 12}));
  EXPECT_EQ(conv.macs(conv_inputs), 18 * 12 * 3 * 4);

  const ConvTranspose transposed = {.window = {{2, 1, 0, -1}}};
  const auto transposed_inputs = floats_of({{1, 16, 6}, {4, 3, 6}});
  EXPECT_EQ(transposed.infer(transposed_inputs).shape, (Shape{1, 34, 4}));
  EXPECT_EQ(transposed.macs(transposed_inputs), 16 * 6 * 4 * 3);
}

TEST(ShapeRuleTest, SamePaddingPutsTheOddElementLast) {
  EXPECT_EQ(WindowAxis{.stride = 2}.with_same_padding(10, 3), (WindowAxis{2, 1, 0, 1}));
}

TEST(ShapeRuleTest, ChannelScalesFollowTheirAxis) {
  const TensorType weights = {DType::Int8, {1, 3, 2}, {{{1, 2}, {0, 0}, 2}}};
  EXPECT_EQ((Transpose{{2, 0, 1}}.infer({&weights, 1}).quantization->axis), 0);
  EXPECT_EQ((Reshape{{3, 2}}.infer({&weights, 1}).quantization->axis), 1);
  EXPECT_TRUE(test::fails_with("mixes channels", [&] { Reshape{{2, 3}}.infer({&weights, 1}); }));
}

TEST(ShapeRuleTest, MisfitsAreExplained) {
  EXPECT_TRUE(test::fails_with("do not fit the input [1,4,4,3]",
                               [] { Conv{}.infer(floats_of({{1, 4, 4, 3}, {8, 1, 1, 2}})); }));
  EXPECT_TRUE(test::fails_with("its stride is 0", [] {
    Conv{.window = {{0}, {1}}}.infer(floats_of({{1, 4, 4, 3}, {8, 1, 1, 3}}));
  }));
  EXPECT_TRUE(test::fails_with("only padding", [] {
    Pool{.kernel = {2}, .window = {{1, 1, 2, 0}}}.infer(floats_of({{1, 4, 3}}));
  }));
  EXPECT_TRUE(
      test::fails_with("does not lie within", [] { Slice{{{3, 3, -2}}}.infer(floats_of({{5}})); }));
}

}  // namespace
}  // namespace strop
