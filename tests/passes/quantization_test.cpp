#include "model.h"
#include "reference/reference.h"

namespace strop::passes {
namespace {

class SimulatedQuantizationTest : public PassTest {
 protected:
  Value& round_trip(Value& x, float scale, DType dtype = DType::Int8) {
    const std::int32_t zero_point = dtype == DType::Int8 ? -5 : 120;
    return apply(Dequantize{},
                 builder.add(Quantize{dtype}, {&x}, Quantization::per_tensor(scale, zero_point)));
  }

  Value& stored_weights(const Shape& shape, int axis) {
    Quantization scales = {{}, std::vector<std::int32_t>(shape[axis]), axis};
    while (std::ssize(scales.scales) < shape[axis])
      scales.scales.push_back(random.real(0.001F, 0.004F));
    return apply(Dequantize{}, builder.constant(random.tensor({DType::Int8, shape, scales})));
  }

  // Integer arithmetic may round the other way, by a step of about 1% of these results' range.
  std::string fused() {
    return after(
        [](Graph& target) {
          EXPECT_TRUE(fuse_quantization(target));
          optimize(target);
        },
        0.04);
  }

  void add_small_network(DType dtype) {
    Value& x = round_trip(input({1, 3, 6, 5}), 1.0F / 120, dtype);
    Value& y = channels_last(Conv{}, x, &stored_weights({4, 3, 2, 2}, 0), &weights({4}));
    Value& activated = round_trip(relu(y), 0.02F, dtype);
    output(round_trip(apply(Binary::Kind::Add, activated, activated), 0.04F, dtype));
  }
};

TEST_F(SimulatedQuantizationTest, BecomesInt8WithTheSameScales) {
  add_small_network(DType::Int8);
  ASSERT_EQ(fused(), "Quantize Transpose Conv Add Transpose Dequantize");
  const Node& layer = *graph.nodes<Conv>().at(0);
  EXPECT_EQ(layer.as<Conv>().activation, Activation::relu());
  EXPECT_EQ(layer.output().quantization(), Quantization::per_tensor(0.02F, -5));
  EXPECT_EQ(layer.input(1).quantization().scales.size(), 4U);
  EXPECT_EQ(layer.input(2).dtype(), DType::Int32);
}

TEST_F(SimulatedQuantizationTest, UnsignedValuesBecomeSigned) {
  add_small_network(DType::UInt8);
  ASSERT_EQ(fused(), "Quantize Transpose Conv Add Transpose Dequantize");
  EXPECT_EQ(graph.nodes<Conv>().at(0)->output().quantization(),
            Quantization::per_tensor(0.02F, -8));
}

TEST_F(SimulatedQuantizationTest, TakesUnsignedWeightsAStoredBiasAndANarrowRange) {
  const auto stored = [&](DType dtype, const Shape& shape, float scale, int zero_point) {
    const TensorType type = {dtype, shape, Quantization::per_tensor(scale, zero_point)};
    return &apply(Dequantize{}, builder.constant(random.tensor(type)));
  };
  Value& x = round_trip(apply(Clamp{{-0.6F, 0.6F}}, input({9, 8})), 0.01F);
  Value* filters = stored(DType::UInt8, {4, 8}, 0.005F, 90);
  output(round_trip(
      builder.add(FullyConnected{}, {&x, filters, stored(DType::Int32, {4}, 2e-5F, 0)}), 0.015F));
  EXPECT_EQ(fused(), "Quantize Clamp FullyConnected Dequantize");
}

TEST_F(SimulatedQuantizationTest, GroupsThatShareScalesGetOneForEachOutputChannel) {
  Value& by_group = builder.reshape(stored_weights({4, 3, 2}, 1), {2, 2, 3, 2});
  Value& filters = builder.reshape(builder.transpose(by_group, {0, 2, 1, 3}), {6, 2, 2});
  Value& x = round_trip(input({1, 4, 9}), 1.0F / 120);
  output(round_trip(channels_last(ConvTranspose{Window(1), 2}, x, &filters), 0.008F));
  fused();
  EXPECT_EQ(graph.nodes<ConvTranspose>().at(0)->input(1).quantization().scales.size(), 6U);
}

TEST_F(SimulatedQuantizationTest, ALayerWithScalesAlongItsInputsStaysFloat) {
  Value* x = &round_trip(input({4, 8}), 1.0F / 120);
  for (const int axis : {1, 0}) {
    Value& product = builder.add(MatMul{}, {x, &stored_weights({8, 8}, axis)});
    x = &round_trip(apply(Binary::Kind::Add, product, weights({8})), 0.02F);
  }
  output(*x);
  EXPECT_EQ(fused(), "Quantize FullyConnected Dequantize FullyConnected Quantize Dequantize");
}

TEST_F(SimulatedQuantizationTest, FloatRegionsOfAnIntegerModelAreLeftAlone) {
  add_small_network(DType::Int8);
  ASSERT_TRUE(fuse_quantization(graph));
  add_small_network(DType::Int8);
  EXPECT_FALSE(fuse_quantization(graph));
}

class InterfaceTest : public SimulatedQuantizationTest {
 protected:
  static Tensor transposed(const Tensor& tensor, const Axes& permutation) {
    Model model;
    model.output(model.builder.transpose(model.input(tensor.type()), permutation));
    return reference::run(model.graph, {tensor}).front();
  }
};

TEST_F(InterfaceTest, QuantizedAndFloatFacesUndoEachOther) {
  add_small_network(DType::Int8);
  const std::string with_floats = fused();
  EXPECT_EQ(with_floats, after(
                             [](Graph& target) {
                               use_quantized_io(target);
                               EXPECT_EQ(operators_of(target), "Transpose Conv Add Transpose");
                               use_float_io(target);
                             },
                             0));
}

TEST_F(InterfaceTest, ConversionsAreFoundBehindReshapes) {
  output(builder.reshape(round_trip(builder.reshape(input({6}), {2, 3}), 0.01F), {3, 2}));
  use_quantized_io(graph);
  EXPECT_EQ(operators_of(graph), "Reshape Reshape");
  EXPECT_EQ(graph.outputs()[0].value->dtype(), DType::Int8);
}

TEST_F(InterfaceTest, ChannelsLastDropsTheLayoutChangeWhereThereIsOne) {
  output(apply(Softmax{1}, conv(round_trip(input({1, 3, 4, 4}), 0.01F), 2)));
  output(conv(input({2, 3, 7}), 2));
  output(linear(input({1, 5, 6}), 2));
  optimize(graph);
  Tensors inputs = random.inputs_for(graph);
  Tensors expected = reference::run(graph, inputs);

  const DroppedLayouts dropped = use_channels_last_io(graph);
  const std::vector<Axes> permutations = {{0, 2, 3, 1}, {0, 2, 1}, {}};
  ASSERT_EQ(dropped.inputs, permutations);
  ASSERT_EQ(dropped.outputs, permutations);
  EXPECT_TRUE(graph.nodes<Transpose>().empty());
  for (const size_t i : {0, 1}) {
    inputs[i] = transposed(inputs[i], permutations[i]);
    expected[i] = transposed(expected[i], permutations[i]);
  }
  EXPECT_TRUE(test::matches(reference::run(graph, inputs), expected));
}

}  // namespace
}  // namespace strop::passes
