#include "model.h"

namespace strop::passes {
namespace {

using enum Binary::Kind;
using CleanupTest = PassTest;

TEST_F(CleanupTest, FoldsChainsOfConstants) {
  Value& table = apply(Unary::Kind::Exp, builder.transpose(weights({3, 2}), {1, 0}));
  output(apply(Add, input({2, 3}), table));
  EXPECT_EQ(after(fold_constants), "Add");
}

TEST_F(CleanupTest, SharedWeightsStillShareTheirElementsOnceFolded) {
  Value& tied = weights({4, 4});
  const auto layer = [&](Value& x) -> Value& {
    return builder.add(FullyConnected{}, {&x, &builder.transpose(tied, {1, 0})});
  };
  output(layer(layer(input({1, 4}))));
  ASSERT_EQ(after(fold_constants), "FullyConnected FullyConnected");
  EXPECT_EQ(graph.nodes()[0]->input(1).constant()->bytes().data(),
            graph.nodes()[1]->input(1).constant()->bytes().data());
}

TEST_F(CleanupTest, FoldsALargeBroadcastOnlyIfItIsWeights) {
  Value& x = input({1, 100});
  output(builder.concat({&x, &apply(Broadcast{{100, 100}}, weights({100}))}, 0));
  output(builder.add(FullyConnected{}, {&x, &apply(Broadcast{{100, 100}}, weights({100}))}));
  EXPECT_EQ(after(fold_constants), "Broadcast Concat FullyConnected");
}

TEST_F(CleanupTest, JoinsRowsThatAreOverwrittenInAnyOrder) {
  constexpr std::int64_t kRows = 6;
  Value* table = &input({2, kRows, 3});
  for (const std::int64_t row : {4, 0, 2, 5, 2}) {
    table = &builder.concat({&builder.slice(*table, 1, 0, row), &input({2, 1, 3}),
                             &builder.slice(*table, 1, row + 1, kRows - row - 1)},
                            1);
  }
  output(*table);
  EXPECT_EQ(after(join_overwrites), "Slice Slice Concat");
}

TEST_F(CleanupTest, KeepsAConcatenationThatIsReadElsewhere) {
  Value* rows = &input({1, 3});
  for (int step = 0; step < 6; ++step) {
    rows = &builder.concat({rows, &input({1, 3})}, 0);
    if (step % 3 == 2) output(*rows);
  }
  EXPECT_EQ(after(join_overwrites), "Concat Concat");
}

TEST_F(CleanupTest, MergesDuplicatesButNotLookalikes) {
  Value& x = input({4});
  for (const float factor : {2.0F, 2.0F, 3.0F}) output(relu(apply(Mul, x, factor)));
  for (const float scale : {0.1F, 0.10000001F}) {
    output(builder.add(Quantize{}, {&x}, Quantization::per_tensor(scale, 0)));
  }
  EXPECT_EQ(after(merge_duplicates), "Mul Clamp Mul Clamp Quantize Quantize");
}

TEST_F(CleanupTest, DropsWhatChangesNothing) {
  Value* x = &input({1, 2, 3, 4});
  const Shape shape = x->shape();
  for (const Op& op : std::vector<Op>{Reshape{shape}, Slice::whole(shape), Broadcast{shape}, Cast{},
                                      Pad{Shape(4), Shape(4)}, Clamp{}, Pool{.kernel = {1, 1}},
                                      Transpose{{0, 2, 3, 1}}, Transpose{{0, 3, 1, 2}}}) {
    x = &apply(op, *x);
  }
  x = &builder.concat({&weights({1, 0, 3, 4}), x}, 1);
  output(apply(Add, builder.scalar(0), apply(Div, apply(Sub, apply(Mul, *x, 1), 0), 1)));
  EXPECT_EQ(after(simplify), "");
}

TEST_F(CleanupTest, KeepsWhatOnlyLooksIdle) {
  Value& x = input({3});
  output(builder.slice(x, 0, 2, 3, -1));
  output(apply(Sub, builder.scalar(0), x));
  output(apply(Add, x, builder.constant(Tensor({DType::Float32, {2, 3}}))));
  EXPECT_EQ(after(simplify), "Slice Sub Add");
}

TEST_F(CleanupTest, DropsARoundTripThroughFloatsOnlyAtTheSameScale) {
  const Quantization quantization = Quantization::per_tensor(0.3F, 5);
  Value& real = apply(Dequantize{}, input({DType::Int8, {300}, quantization}));
  output(builder.add(Quantize{}, {&real}, quantization));
  output(builder.add(Quantize{}, {&real}, Quantization::per_tensor(0.4F, 5)));
  EXPECT_EQ(after(simplify), "Dequantize Quantize");
}

TEST_F(CleanupTest, ChoosesPlainerOperators) {
  Value& x = input({2, 3});
  output(apply(Min, apply(Max, x, -0.5F), 0.5F));
  output(apply(Pow, x, 2));
  output(builder.add(Gather{1}, {&x, &builder.constant(Tensor::of<std::int64_t>({}, {-1}))}));
  output(apply(Mul, x, apply(Broadcast{{2, 3}}, input({3}))));
  EXPECT_EQ(after(simplify), "Clamp Square Slice Reshape Mul");
}

TEST_F(CleanupTest, LiftsEveryWindowTo2d) {
  const Window window = {{.stride = 2, .dilation = 2, .pad_before = 1, .pad_after = 2}};
  Value& x = builder.add(Conv{window, 2}, {&input({2, 11, 4}), &input({6, 3, 2}), &weights({6})});
  Value& y = builder.add(ConvTranspose{window, 3}, {&x, &weights({3, 2, 2})});
  output(apply(Pool{Pool::Kind::Max, {3}, window}, y));
  EXPECT_TRUE(test::fails_with("lift_1d_to_2d", [&] { require_2d_windows(graph); }));

  EXPECT_EQ(after(optimize), "Reshape Reshape Conv ConvTranspose MaxPool Reshape");
  EXPECT_NO_THROW(require_2d_windows(graph));
}

}  // namespace
}  // namespace strop::passes
