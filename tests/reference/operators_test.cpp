// What the comparisons with TFLite Micro, PyTorch and ONNX cannot show: values for which they
// define nothing, rules of our own, and refusals.

#include <cmath>
#include <limits>

#include "ir/builder.h"
#include "ir/ops/binary.h"
#include "ir/ops/conv.h"
#include "ir/ops/conversion.h"
#include "ir/ops/matmul.h"
#include "ir/ops/movement.h"
#include "ir/ops/normalization.h"
#include "ir/ops/pool.h"
#include "ir/ops/reduce.h"
#include "ir/ops/unary.h"
#include "reference/reference.h"
#include "testing/checks.h"
#include "testing/random.h"

namespace strop::reference {
namespace {

using Integers = std::vector<std::int64_t>;
using test::fails_with;

constexpr float kInfinity = std::numeric_limits<float>::infinity();
constexpr float kNan = std::numeric_limits<float>::quiet_NaN();

Tensor compute(const Op& op, const Tensors& operands,
               const std::optional<Quantization>& output = {}) {
  Graph graph;
  const Builder builder(graph);
  std::vector<Value*> inputs;
  for (const Tensor& operand : operands) inputs.push_back(&builder.constant(operand));
  graph.add_output("y", output ? builder.add(op, inputs, output) : builder.add(op, inputs));
  return run(graph, {}).front();
}

template <typename T>
Tensor row_of(const std::vector<T>& values) {
  return Tensor::of<T>({std::ssize(values)}, values);
}

Tensor random_bytes(Shape shape, float scale, int zero_point = 0) {
  return test::Random().tensor(
      {DType::Int8, std::move(shape), Quantization::per_tensor(scale, zero_point)});
}

Tensor dequantized(const Tensor& tensor) { return Tensor::of(tensor.shape(), tensor.to_floats()); }

// The furthest that an integer operator is from the float one, in steps of its output.
std::int64_t distance_from_float(const Op& op, Tensors operands, const Quantization& output) {
  const Tensor actual = compute(op, operands, output);
  operands.front() = dequantized(operands.front());
  const Integers expected =
      quantize(compute(op, operands).to_floats(), actual.type()).to_integers();
  const Integers stored = actual.to_integers();
  std::int64_t distance = 0;
  for (size_t i = 0; i < stored.size(); ++i) {
    distance = std::max(distance, std::abs(stored[i] - expected[i]));
  }
  return distance;
}

TEST(Integers, DivisionNeverTraps) {
  const Tensors operands = {row_of<std::int64_t>({7, INT64_MIN, -7}),
                            row_of<std::int64_t>({0, -1, 2})};
  EXPECT_EQ(compute(Binary{Binary::Kind::Div}, operands).to_integers(),
            (Integers{0, INT64_MIN, -3}));
  EXPECT_EQ(compute(Binary{Binary::Kind::Mod}, operands).to_integers(), (Integers{0, 0, -1}));
  EXPECT_EQ(compute(Binary{Binary::Kind::FloorMod}, operands).to_integers(), (Integers{0, 0, 1}));
}

TEST(Integers, OverflowWraps) {
  const Tensor extremes = row_of<std::int32_t>({INT32_MAX, INT32_MIN});
  EXPECT_EQ(compute(Binary{Binary::Kind::Add}, {extremes, extremes}).to_integers(),
            (Integers{-2, 0}));
  EXPECT_EQ(compute(Unary{Unary::Kind::Abs}, {row_of<std::int64_t>({INT64_MIN})}).to_integers(),
            Integers{INT64_MIN});
  EXPECT_EQ(compute(FullyConnected{}, {extremes, extremes.reshaped({1, 2})}).to_integers(),
            Integers{1});
}

TEST(Conversions, SaturateAndTakeNanForZero) {
  const Tensor reals = row_of<float>({kNan, kInfinity, -1e30F, -2.5F});
  EXPECT_EQ(compute(Cast{DType::Int64}, {reals}).to_integers(),
            (Integers{0, INT64_MAX, INT64_MIN, -2}));
  EXPECT_EQ(compute(Quantize{}, {reals}, Quantization::per_tensor(1, 5)).to_integers(),
            (Integers{5, 127, -128, 2}));
}

TEST(Floats, NanWinsExtremes) {
  const Tensor values = row_of<float>({1, kNan, 3});
  EXPECT_TRUE(std::isnan(compute(Reduce{Reduce::Kind::Max, {0}}, {values}).to_floats()[0]));
  EXPECT_TRUE(std::isnan(compute(Clamp{Activation::relu()}, {values}).to_floats()[1]));
  EXPECT_EQ(compute(ArgReduce{}, {values}).to_integers(), Integers{1});
}

TEST(EmptyTensors, GiveEmptyOrNeutralResults) {
  const Tensor none({DType::Float32, {2, 0}});
  EXPECT_EQ(compute(Reduce{Reduce::Kind::Sum, {1}}, {none}).to_floats(),
            (std::vector<float>{0, 0}));
  EXPECT_EQ(compute(MatMul{true}, {none, none}).to_floats(), std::vector<float>(4));
  EXPECT_EQ(compute(Pad{{0, 1}, {0, 0}, Pad::Mode::Constant, 3}, {none}).to_floats(),
            (std::vector<float>{3, 3}));
  EXPECT_EQ(compute(Softmax{1}, {none}), none);
  EXPECT_EQ(compute(LayerNorm{{1}}, {none}), none);
  EXPECT_EQ(compute(Softmax{1}, {random_bytes({2, 0}, 1)}).type().elements(), 0);
}

TEST(Pad, RepeatsItsPatternBeyondTheSizeOfTheAxis) {
  const Tensor abc = row_of<std::int32_t>({1, 2, 3});
  const auto padded = [&](Pad::Mode mode) {
    return compute(Pad{{5}, {1}, mode}, {abc}).to_integers();
  };
  EXPECT_EQ(padded(Pad::Mode::Reflect), (Integers{2, 1, 2, 3, 2, 1, 2, 3, 2}));
  EXPECT_EQ(padded(Pad::Mode::Symmetric), (Integers{2, 3, 3, 2, 1, 1, 2, 3, 3}));
  EXPECT_EQ(padded(Pad::Mode::Wrap), (Integers{2, 3, 1, 2, 3, 1, 2, 3, 1}));
}

TEST(QuantizedLayerNorm, IsWithinOneStepOfFloat) {
  test::Random random;
  const Tensors operands = {random_bytes({3, 5, 40}, 0.07F, 20), random.floats({5, 1}),
                            random.floats({40})};
  for (const Axes& axes : {Axes{2}, Axes{1, 2}, Axes{1}}) {
    EXPECT_LE(distance_from_float(LayerNorm{axes}, operands, Quantization::per_tensor(0.02F, -3)),
              1);
  }
}

TEST(QuantizedLayerNorm, GivesItsBiasForAConstantRow) {
  const Tensor flat({DType::Int8, {8}, Quantization::per_tensor(1, 9)});
  const Tensors operands = {flat, Tensor::scalar(2), Tensor::scalar(7)};
  EXPECT_EQ(compute(LayerNorm{{0}, 0}, operands, Quantization::per_tensor(1, 0)).to_integers(),
            Integers(8, 7));
}

TEST(QuantizedSoftmax, TakesAnyOutputScaleAndRowsOfAnyLength) {
  const Tensors long_rows = {random_bytes({2, 20'000}, 0.004F)};
  EXPECT_LE(distance_from_float(Softmax{1}, long_rows, Quantization::per_tensor(4e-6F, -128)), 1);
  const Tensors columns = {random_bytes({9, 4}, 0.03F)};
  EXPECT_LE(distance_from_float(Softmax{0}, columns, Quantization::per_tensor(0.003F, -128)), 1);
  EXPECT_LE(distance_from_float(Softmax{0, 1, true}, columns, Quantization::per_tensor(0.04F, 127)),
            1);
}

TEST(QuantizedUnary, IsWithinOneStepOfFloat) {
  using enum Unary::Kind;
  const Tensors operands = {random_bytes({2000}, 0.03F, 11)};
  for (const Unary::Kind kind : {Gelu, Silu, Sigmoid, Tanh, HardSwish, Softplus, Log, Neg}) {
    EXPECT_LE(distance_from_float(Unary{kind}, operands, Quantization::per_tensor(0.02F, -60)), 1)
        << Unary{kind}.name();
  }
}

TEST(Refusals, NameTheCause) {
  const Tensor image = random_bytes({1, 2, 2, 1}, 1);
  const Tensor floats = dequantized(image);
  const Quantization tiny = Quantization::per_tensor(1e-12F, 0);
  const Tensor integers = row_of<std::int32_t>({4});
  EXPECT_TRUE(fails_with("it mixes", [&] { compute(Conv{}, {floats, image}); }));
  EXPECT_TRUE(
      fails_with("beyond 32 bits", [&] { compute(Quantize{DType::Int16}, {image}, tiny); }));
  EXPECT_TRUE(
      fails_with("cannot rescale", [&] { compute(Pool{.kernel = {1, 1}}, {image}, tiny); }));
  EXPECT_TRUE(fails_with("cannot rescale", [&] { compute(Reshape{{4}}, {image}, tiny); }));
  EXPECT_TRUE(fails_with("has no scale", [&] { compute(Unary{Unary::Kind::Exp}, {integers}); }));
  EXPECT_TRUE(fails_with("index 4 is outside", [&] { compute(Gather{}, {floats, integers}); }));
}

}  // namespace
}  // namespace strop::reference
