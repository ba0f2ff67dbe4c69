#include <cmath>

#include "model.h"

namespace strop::passes {
namespace {

using enum Binary::Kind;
using FusionTest = PassTest;

TEST_F(FusionTest, FoldsBatchNormAndActivationIntoEachKindOfLayer) {
  Value& x = relu(batch_norm(conv(input({2, 3, 5, 4}), 4)));
  const ConvTranspose grouped = {Window(2, {.stride = 2}), 2};
  Value& y = relu(batch_norm(channels_last(grouped, x, &weights({6, 2, 2, 2}))));
  output(relu(batch_norm(linear(builder.reshape(y, {2, 480}), 3))));
  EXPECT_EQ(after(optimize), "Transpose Conv ConvTranspose Reshape FullyConnected");
}

TEST_F(FusionTest, LeavesSharedParametersIntact) {
  const std::vector<Value*> inputs = {&input({2, 3}), &weights({4, 3}), &weights({4})};
  output(batch_norm(builder.add(FullyConnected{}, inputs)));
  output(apply(Sub, weights({4}), apply(Div, builder.add(FullyConnected{}, inputs), 3)));
  output(builder.add(FullyConnected{}, inputs));
  EXPECT_EQ(after(fold_scale_and_shift), "FullyConnected FullyConnected FullyConnected");
}

TEST_F(FusionTest, FoldsOnlyFinitePerChannelArithmeticThatNothingElseSees) {
  Value& x = input({4, 3});
  output(apply(Mul, linear(x, 4), weights({4, 1})));
  output(apply(Div, weights({4}), linear(x, 4)));
  output(apply(Div, linear(x, 4), 0));
  Value& shared = linear(x, 4);
  output(shared);
  output(apply(Mul, shared, 2));
  EXPECT_EQ(after(fold_scale_and_shift),
            "FullyConnected Mul FullyConnected Div FullyConnected Div FullyConnected Mul");
}

TEST_F(FusionTest, RunTimeWeightsTakeAShiftButNoScale) {
  Value& y = builder.add(FullyConnected{}, {&input({2, 3}), &input({4, 3})});
  output(apply(Mul, apply(Add, y, weights({4})), weights({4})));
  EXPECT_EQ(after(fold_scale_and_shift), "FullyConnected Mul");
}

TEST_F(FusionTest, RemembersWhereFusedLayersCameFrom) {
  Value& x =
      Builder(graph, {"a", {"dense"}}).add(FullyConnected{}, {&input({3}), &weights({4, 3})});
  Value& y = Builder(graph, {"b", {"norm"}}).add(Binary{Mul}, {&x, &weights({4})});
  output(Builder(graph, {"c", {"act"}}).add(Clamp{Activation::relu()}, {&y}));
  ASSERT_EQ(after(optimize), "FullyConnected");
  EXPECT_EQ(graph.nodes()[0]->origin().sources, (std::vector<std::string>{"dense", "norm", "act"}));
}

TEST_F(FusionTest, MatMulByAConstantBecomesFullyConnected) {
  Value& x = input({2, 5, 3});
  output(apply(Add, weights({4}), builder.add(MatMul{}, {&x, &weights({3, 4})})));
  output(builder.add(MatMul{true}, {&x, &weights({1, 4, 3})}));
  output(builder.add(MatMul{}, {&x, &weights({2, 3, 4})}));
  output(builder.add(MatMul{}, {&x, &apply(Broadcast{{2, 3, 4}}, weights({3, 4}))}));
  EXPECT_EQ(after(optimize), "FullyConnected FullyConnected MatMul FullyConnected");
}

TEST_F(FusionTest, FusesAnIntegerClampUnlessItRequantizes) {
  const Quantization quantization = Quantization::per_tensor(0.07F, -9);
  Value& x = input({DType::Int8, {500}, quantization});
  output(apply(Clamp{{-1, 2.5F}}, apply(Add, x, x)));
  output(builder.add(Clamp{Activation::relu()}, {&apply(Mul, x, x)},
                     Quantization::per_tensor(0.03F, -128)));
  EXPECT_EQ(after(fuse_activations), "Add Mul Clamp");
}

TEST_F(FusionTest, ConvolutionsAbsorbZeroPaddingOnly) {
  Value& x = input({1, 4, 5, 2});
  const Shape before = {0, 1, 2, 0};
  const Shape behind = {0, 0, 3, 0};
  for (const Pad& pad : {Pad{before, behind}, Pad{before, behind, Pad::Mode::Reflect},
                         Pad{before, behind, Pad::Mode::Constant, 1}, Pad{before, {1, 0, 0, 0}}}) {
    output(builder.add(Conv{}, {&apply(pad, x), &weights({3, 2, 2, 2})}));
  }
  output(apply(Pool{.kernel = {2, 2}}, apply(Pad{before, behind}, x)));
  EXPECT_EQ(after(fuse_padding), "Conv Pad Conv Pad Conv Pad Conv Pad MaxPool");
}

TEST_F(FusionTest, CropsBecomePaddingWhereThereIsEnoughOfIt) {
  Value& x = input({1, 1, 9, 2});
  const Window window = {{}, {.stride = 2, .pad_before = 2, .pad_after = 4}};
  const auto crop = [&](const Op& op, std::int64_t start) {
    Value& y = builder.add(op, {&x, &weights({3, 1, 3, 2})});
    output(builder.slice(y, 2, start, y.shape()[2] - start - 2));
  };
  crop(Conv{window}, 1);
  crop(Conv{window}, 2);
  crop(ConvTranspose{window}, 3);
  EXPECT_EQ(after(fuse_padding), "Conv Conv Slice ConvTranspose");
}

class RecognitionTest : public PassTest {
 protected:
  Value& ramp(float offset) { return apply(Clamp{Activation::relu6()}, apply(Add, x, offset)); }
  Value& mean(Value& value) { return apply(Reduce{Reduce::Kind::Mean, {1}, true}, value); }

  void add_guarded_softmax(Value& scores) {
    Value& is_visible = apply(Unary::Kind::Not, apply(Equal, scores, -INFINITY));
    Value& peak = apply(Reduce{Reduce::Kind::Max, {1}, true}, apply(Cast{}, is_visible));
    Value& is_hidden = apply(Unary::Kind::Not, apply(Cast{DType::Bool}, peak));
    output(builder.add(Select{}, {&is_hidden, &builder.scalar(0), &apply(Softmax{1}, scores)}));
  }

  Value& x = apply(Mul, input({2, 16}), 5);
};

TEST_F(RecognitionTest, FindsHardGatesHoweverTheyAreBracketed) {
  output(apply(Div, ramp(3), 6));
  output(apply(Clamp{{0, 1}}, apply(Add, apply(Mul, x, 1.0F / 6), 0.5F)));
  output(apply(Div, apply(Mul, x, ramp(3)), 6));
  output(apply(Mul, apply(Div, ramp(3), 6), x));
  output(apply(Div, ramp(2), 6));
  EXPECT_EQ(after(recognize_activations),
            "Mul HardSigmoid HardSigmoid HardSwish HardSwish Add Clamp Div");
}

TEST_F(RecognitionTest, FindsSmoothGates) {
  using enum Unary::Kind;
  output(apply(Mul, apply(Sigmoid, x), x));
  Value& erf = apply(Erf, apply(Div, x, std::sqrt(2.0F)));
  output(apply(Mul, apply(Mul, x, apply(Add, erf, 1)), 0.5F));
  Value& cubic = apply(Add, x, apply(Mul, apply(Pow, x, 3), 0.044715F));
  Value& gate = apply(Add, apply(Tanh, apply(Mul, cubic, 0.7978846F)), 1);
  output(apply(Mul, apply(Mul, x, 0.5F), gate));
  output(apply(Mul, apply(Sigmoid, x), input({2, 16})));
  EXPECT_EQ(after(recognize_activations), "Mul Silu Gelu GeluTanh Sigmoid Mul");
}

TEST_F(RecognitionTest, FindsLayerNormWithItsScaleAndBias) {
  Value& variance = mean(apply(Pow, apply(Sub, x, mean(x)), 2));
  Value& deviation = apply(Unary::Kind::Sqrt, apply(Add, variance, 0.5F));
  Value& normalized = apply(Div, apply(Sub, x, mean(x)), deviation);
  output(apply(Add, apply(Mul, weights({16}), normalized), weights({16})));
  EXPECT_EQ(after(optimize), "Mul LayerNorm");
}

TEST_F(RecognitionTest, DropsTheAttentionGuardUnlessARowCanBeMasked) {
  Value& scores = builder.add(MatMul{true}, {&x, &x});
  const auto masked = [&](float corner) -> Value& {
    return apply(Add, scores,
                 builder.constant(Tensor::of<float>({2, 2}, {corner, -INFINITY, 0, 0})));
  };
  add_guarded_softmax(scores);
  add_guarded_softmax(masked(0));
  add_guarded_softmax(masked(-INFINITY));
  EXPECT_EQ(after(drop_attention_guard),
            "Mul MatMul Softmax Add Softmax Add Equal Not Cast ReduceMax Cast Not Softmax Select");
}

}  // namespace
}  // namespace strop::passes
