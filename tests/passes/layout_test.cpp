#include "ir/logits.h"
#include "model.h"

namespace strop::passes {
namespace {

using enum Binary::Kind;
using LayoutTest = PassTest;

TEST_F(LayoutTest, ResidualBlockWithSqueezeAndExcite) {
  Value& x = input({2, 4, 5, 6});
  Value& y = conv(x, 4);
  Value& gate = conv(apply(Reduce{Reduce::Kind::Mean, {2, 3}, true}, y), 4, 1);
  output(conv(apply(Add, x, apply(Mul, apply(Unary::Kind::Sigmoid, gate), y)), 3));
  EXPECT_EQ(after(optimize), "Transpose Conv Mean Conv Sigmoid Mul Add Conv Transpose");
}

TEST_F(LayoutTest, ConvNextBlock) {
  Value& x = conv(input({1, 3, 5, 6}), 4);
  Value& norm = builder.add(
      LayerNorm{{3}}, {&builder.transpose(conv(x, 4), {0, 2, 3, 1}), &weights({4}), &weights({4})});
  Value& rows = linear(builder.reshape(norm, {30, 4}), 4);
  Value& y = builder.transpose(builder.reshape(rows, {1, 5, 6, 4}), {0, 3, 1, 2});
  output(conv(apply(Add, x, apply(Mul, weights({4, 1, 1}), y)), 2));
  EXPECT_EQ(after(optimize), "Transpose Conv Conv LayerNorm FullyConnected Add Conv Transpose");
}

TEST_F(LayoutTest, CausalBlocksIn1d) {
  Value* x = &input({1, 3, 12});
  for (int block = 0; block < 2; ++block) {
    Value& padded = apply(Pad{{0, 0, 2}, {0, 0, 0}}, *x);
    Value& y = builder.slice(conv(padded, 3), 2, 0, 13);
    x = &apply(Add, *x, channels_last(Pool{.kernel = {2}, .window = Window(1)}, relu(y)));
  }
  output(linear(apply(Reduce{Reduce::Kind::Mean, {2}}, *x), 2));
  EXPECT_EQ(after(optimize),
            "Transpose Reshape Conv MaxPool Add Conv MaxPool Add Mean FullyConnected");
}

TEST_F(LayoutTest, ASingleUnbatchedChannelStaysTheChannelAxis) {
  Value& single = builder.reshape(conv(input({1, 1, 9}), 1), {1, 9});
  Value& several = builder.reshape(conv(builder.reshape(single, {1, 1, 9}), 2), {2, 9});
  output(conv(builder.reshape(builder.concat({&single, &several}, 0), {1, 3, 9}), 1));
  EXPECT_EQ(after(optimize), "Reshape Conv Conv Concat Conv Reshape");
}

TEST_F(LayoutTest, AResultsLayoutDoesNotReachBackPastALayer) {
  Value& rows = linear(builder.transpose(conv(input({1, 1, 9}), 3), {0, 2, 1}), 4);
  Value& x = builder.transpose(apply(LayerNorm{{2}}, rows), {0, 2, 1});
  output(apply(Add, x, conv(x, 4)));
  EXPECT_EQ(after(optimize), "Reshape Conv FullyConnected LayerNorm Conv Add Transpose Reshape");
}

TEST_F(LayoutTest, PassesThroughOperatorsThatWorkAlongAxes) {
  Value& x = conv(input({1, 2, 4, 5}), 3);
  Value& joined = builder.concat({&builder.slice(x, 1, 2, 1), &apply(Softmax{1}, x)}, 1);
  Value& indices = builder.constant(Tensor::of<std::int32_t>({6}, {0, 0, 1, 2, 2, 3}));
  Value& upsampled = builder.add(Gather{2}, {&joined, &indices});
  Value& padded = apply(Pad{{0, 0, 1, 2}, {0, 0, 0, 1}, Pad::Mode::Reflect}, upsampled);
  output(apply(ArgReduce{.axis = 1}, conv(padded, 3)));
  EXPECT_EQ(after(optimize), "Transpose Conv Slice Softmax Concat Gather Pad Conv ArgMax");
}

TEST_F(LayoutTest, GroupNormNeedsNoTranspose) {
  Value& groups = builder.reshape(conv(input({2, 3, 4, 5}), 6), {2, 2, 60});
  output(conv(batch_norm(builder.reshape(apply(LayerNorm{{2}}, groups), {2, 6, 4, 5})), 2));
  after(optimize);
  EXPECT_EQ(graph.nodes<Transpose>().size(), 2U);
}

TEST_F(LayoutTest, DenseLayersReorderTheirWeightsOnBothSides) {
  Value& code = linear(relu(builder.reshape(conv(input({2, 1, 4, 5}), 3), {2, 60})), 24);
  output(conv(builder.reshape(relu(code), {2, 4, 2, 3}), 1));
  EXPECT_EQ(after(optimize), "Reshape Conv Reshape FullyConnected Reshape Conv Reshape");
}

TEST_F(LayoutTest, ARunOfViewsBecomesOneTranspose) {
  Value& x = builder.transpose(builder.reshape(input({6, 20}), {2, 3, 4, 5}), {1, 0, 2, 3});
  output(builder.transpose(builder.reshape(x, {3, 2, 20}), {2, 0, 1}));
  EXPECT_EQ(after(propagate_layouts), "Reshape Transpose Reshape");
}

TEST_F(LayoutTest, MatMulTakesItsRightSideTransposed) {
  output(
      builder.add(MatMul{}, {&input({2, 3, 4}), &builder.transpose(input({2, 5, 4}), {0, 2, 1})}));
  EXPECT_EQ(after(propagate_layouts), "MatMul");
}

TEST_F(LayoutTest, FinalLogitsKeepTheModelsLayout) {
  output(apply(Softmax{1}, conv(input({1, 2, 4, 5}), 3)));
  EXPECT_EQ(after(optimize), "Transpose Conv Transpose Softmax");
  EXPECT_EQ(final_logits(graph).at(0)->shape(), (Shape{1, 3, 4, 5}));
}

TEST_F(LayoutTest, TenThousandNodesLeaveTwoTransposes) {
  Value* x = &input({1, 2, 2, 2});
  while (graph.node_count() < 10'000) x = &relu(apply(Add, *x, batch_norm(conv(*x, 2, 1))));
  output(*x);
  optimize(graph);
  EXPECT_EQ(graph.nodes<Transpose>().size(), 2U);
}

}  // namespace
}  // namespace strop::passes
