#include <algorithm>
#include <cmath>

#include "ir/ops/binary.h"
#include "ir/ops/conv.h"
#include "ir/ops/conversion.h"
#include "ir/ops/matmul.h"
#include "ir/ops/movement.h"
#include "ir/ops/normalization.h"
#include "ir/ops/pool.h"
#include "ir/ops/reduce.h"
#include "ir/ops/unary.h"
#include "samples.h"

namespace strop::test {
namespace {

// Powers of two make ties, which is where roundings differ.
float any_scale_near(Random& random, float scale) {
  return random.chance(0.3) ? std::exp2(std::round(std::log2(scale)))
                            : scale * random.real(0.5F, 2);
}

Quantization any_quantization(Random& random) {
  const auto zero_point =
      random.pick<std::int64_t>({-128, 127, 0, random.integer(-128, 127), random.integer(-128, 0)});
  return Quantization::per_tensor(any_scale_near(random, 0.02F),
                                  static_cast<std::int32_t>(zero_point));
}

Value& int8_input(Model& model, Random& random, Shape shape) {
  return model.input({DType::Int8, std::move(shape), any_quantization(random)});
}

Value& int8_image(Model& model, Random& random, std::int64_t channels) {
  return int8_input(model, random,
                    {any_batch(random), random.integer(1, 11), random.integer(1, 17), channels});
}

// Most channels' results spread over the output's range. A few vanish or saturate.
Quantization any_weight_quantization(Random& random, const Shape& filter) {
  const auto depth = static_cast<float>(element_count(std::span(filter).subspan(1)));
  const bool has_extremes = random.chance(0.3);
  const bool has_zero_points = random.chance(0.2);
  Quantization quantization;
  for (std::int64_t i = random.chance(0.8) ? filter[0] : 1; i > 0; --i) {
    const float factor = has_extremes ? random.pick({1.F, 1.F, 1e-5F, 1e-12F, 1e3F}) : 1;
    quantization.scales.push_back(any_scale_near(random, factor * 0.008F / std::sqrt(depth)));
    quantization.zero_points.push_back(
        has_zero_points ? static_cast<std::int32_t>(random.integer(-128, 127)) : 0);
  }
  return quantization;
}

Value& with_byte_map(Model& model, Random& random, Value& data) {
  using enum Binary::Kind;
  if (random.chance(0.4))
    return model.add(Unary{Unary::Kind::Tanh}, {&data}, any_quantization(random));
  std::vector<Value*> operands = {&data, &int8_input(model, random, data.shape())};
  if (random.chance(0.5)) std::swap(operands[0], operands[1]);
  return model.add(Binary{random.pick({Add, Add, Sub, Mul}), any_activation(random)}, operands,
                   any_quantization(random));
}

Graph finish_int8_layer(Model& model, Random& random, Op op, Value& input, const Shape& filter) {
  Graph& graph = model.graph();
  const TensorType weights = {DType::Int8, filter, any_weight_quantization(random, filter)};
  std::vector<Value*> inputs = {&input, &graph.add_constant(random.tensor(weights))};
  if (random.chance(0.8)) {
    inputs.push_back(&graph.add_constant(random.tensor({DType::Int32, {filter[0]}})));
  }
  Value* result = &model.add(std::move(op), inputs, any_quantization(random));
  for (std::int64_t maps = random.pick({0, 0, 1, 2}); maps > 0; --maps)
    result = &with_byte_map(model, random, *result);
  return model.finish(*result);
}

Graph finish_int8_conv(Model& model, Random& random, Value& input, const Shape& filter) {
  const Shape& shape = input.shape();
  const Window window = {any_axis(random, shape[1], filter[1]),
                         any_axis(random, shape[2], filter[2])};
  return finish_int8_layer(
      model, random, Conv{window, shape[3] / filter[3], any_activation(random)}, input, filter);
}

Graph int8_conv(Random& random) {
  Model model(random);
  const std::int64_t groups = random.pick({1, 1, 1, 2, 3});
  const std::int64_t channels = random.integer(1, 9);
  Value* input = &int8_image(model, random, groups * channels);
  if (random.chance(0.3)) {
    const Pad pad = {.before = {0, random.integer(0, 2), 1, 0}, .after = {0, 1, 2, 0}};
    input = &model.add(pad, {input}, input->quantization());
  }
  return finish_int8_conv(
      model, random, *input,
      {groups * any_channels(random), random.integer(1, 3), random.integer(1, 4), channels});
}

Graph int8_depthwise(Random& random) {
  Model model(random);
  const std::int64_t channels = any_channels(random);
  return finish_int8_conv(
      model, random, int8_image(model, random, channels),
      {channels * random.pick({1, 1, 1, 2}), random.integer(1, 5), random.integer(1, 5), 1});
}

// Enough for several tiles of either shape, and for threads to share.
Graph large_int8_conv(Random& random) {
  Model model(random);
  const bool is_depthwise = random.chance(0.4);
  const std::int64_t channels = random.pick({8, 20, 33});
  const Shape shape = random.chance(0.5) ? Shape{1, 2, random.integer(1600, 1700), channels}
                                         : Shape{1, random.integer(40, 60), 44, channels};
  const Shape filter = is_depthwise ? Shape{channels, 3, 3, 1} : Shape{35, 1, 2, channels};
  return finish_int8_conv(model, random, int8_input(model, random, shape), filter);
}

Graph int8_conv_transpose(Random& random) {
  Model model(random);
  const std::int64_t groups = random.pick({1, 1, 2});
  const std::int64_t channels = random.integer(1, 9);
  const Shape filter = {groups * random.integer(1, 20), random.integer(1, 4), random.integer(1, 5),
                        channels};
  Window window(2);
  for (const int axis : {0, 1}) {
    window[axis] = {random.integer(1, 3), random.pick({1, 1, 2})};
    const std::int64_t most_cropped = (window[axis].extent(filter[axis + 1]) - 1) / 2;
    window[axis].pad_before = random.integer(0, most_cropped);
    window[axis].pad_after = random.integer(-2, most_cropped);
  }
  return finish_int8_layer(model, random, ConvTranspose{window, groups, any_activation(random)},
                           int8_image(model, random, groups * channels), filter);
}

Graph int8_fully_connected(Random& random) {
  Model model(random);
  const std::int64_t depth = random.integer(1, 300);
  Value& input = int8_input(model, random, {random.pick({1, 1, 2, 7, 65}), depth});
  return finish_int8_layer(model, random, FullyConnected{any_activation(random)}, input,
                           {random.integer(1, 70), depth});
}

// The largest bytes, on weights around the bound up to which two products fit 16 bits.
Graph int8_extreme_products(Random& random) {
  Model model(random);
  const Shape filter = {random.integer(1, 20), random.integer(1, 12)};
  const std::int64_t sign = random.pick({-1, 1});
  const std::int64_t largest = random.pick({64, 65});
  std::vector<std::int8_t> weights(element_count(filter));
  for (std::int8_t& weight : weights) {
    weight = static_cast<std::int8_t>(sign * (random.chance(0.1) ? largest : 64));
  }
  // Quantizing this finely saturates. The bias cancels the sum for all bytes at their largest.
  Value& bytes =
      model.add(Quantize{}, {&model.add(Unary{Unary::Kind::Abs}, {&model.input({1, filter[1]})})},
                Quantization::per_tensor(1e-9F, 0));
  const std::vector<std::int32_t> bias(
      filter[0], static_cast<std::int32_t>(-sign * 64 * INT8_MAX * filter[1]));
  Graph& graph = model.graph();
  const std::vector<Value*> inputs = {
      &bytes, &graph.add_constant(Tensor::of(filter, weights, Quantization::per_tensor(1, 0))),
      &graph.add_constant(Tensor::of({filter[0]}, bias))};
  return model.finish(model.add(FullyConnected{}, inputs, Quantization::per_tensor(8e-9F, 0)));
}

Graph int8_matmul(Random& random) {
  Model model(random);
  const std::int64_t depth = random.integer(1, 40);
  const std::int64_t columns = random.integer(1, 70);
  const bool is_transposed = random.chance(0.5);
  Value& lhs = int8_input(model, random, {random.integer(1, 2), 1, random.integer(1, 15), depth});
  Value& rhs = int8_input(
      model, random,
      {random.integer(1, 3), is_transposed ? columns : depth, is_transposed ? depth : columns});
  Quantization result = any_quantization(random);
  result.scales[0] *= random.pick({1e-3F, 5.F, 20.F});
  return model.finish(model.add(MatMul{is_transposed}, {&lhs, &rhs}, result));
}

Graph int8_colour_planes(Random& random) {
  Model model(random);
  Value& planes = int8_input(model, random, {random.integer(1, 2), 3, random.integer(1, 3000)});
  return model.finish(model.add(Transpose{{0, 2, 1}}, {&planes}, planes.quantization()));
}

Graph int8_binary(Random& random) {
  using enum Binary::Kind;
  Model model(random);
  const Shape shape = random.chance(0.1) ? Shape{3, 200, 37} : any_shape(random);
  std::vector<Value*> operands;
  for (int i = 0; i < 2; ++i) {
    Shape own = shape;
    for (std::int64_t& size : own) size = random.chance(0.2) ? 1 : size;
    operands.push_back(&int8_input(model, random, own));
  }
  const Binary op = {random.pick({Add, Sub, Mul}), any_activation(random)};
  return model.finish(model.add(op, operands, any_quantization(random)));
}

Graph int8_pool(Random& random) {
  Model model(random);
  Value& input = int8_image(model, random, any_channels(random));
  Pool pool = {.kind = random.pick({Pool::Kind::Max, Pool::Kind::Average}),
               .activation = any_activation(random)};
  for (const int axis : {0, 1}) {
    const std::int64_t taps = random.integer(1, input.shape()[axis + 1]);
    pool.kernel.push_back(taps);
    pool.window[axis] = {random.integer(1, 3), 1, random.integer(0, taps - 1), taps / 2};
  }
  return model.finish(model.add(pool, {&input}, input.quantization()));
}

Graph int8_rows(Random& random) {
  Model model(random);
  Value& input = int8_input(model, random, any_shape(random));
  const auto axis = static_cast<int>(random.integer(0, input.rank() - 1));
  if (random.chance(0.4)) {
    const Quantization usual = Quantization::per_tensor(1.F / 256, -128);
    return model.finish(model.add(Softmax{axis, random.real(0.5F, 4)}, {&input},
                                  random.chance(0.7) ? usual : any_quantization(random)));
  }
  Reduce reduce = {random.pick({Reduce::Kind::Sum, Reduce::Kind::Mean}), {axis}};
  if (axis + 1 < input.rank() && random.chance(0.5)) reduce.axes.push_back(axis + 1);
  return model.finish(model.add(reduce, {&input}, any_quantization(random)));
}

// Through floats and back at a coarser scale, which makes ties, and then through two tables.
Graph int8_conversions(Random& random) {
  using enum Unary::Kind;
  Model model(random);
  Value& input = int8_input(model, random, any_shape(random));
  Quantization coarser = any_quantization(random);
  coarser.scales[0] = input.quantization().scale() * random.pick({2.F, 4.F, 1.3F, 1e-9F});
  Value& again = model.add(Quantize{}, {&model.add(Dequantize{}, {&input})}, coarser);
  Value& mapped =
      model.add(Unary{random.pick({Tanh, Gelu, Sigmoid, Abs})}, {&input}, any_quantization(random));
  model.graph().add_output("again", again);
  return model.finish(
      model.add(Quantize{DType::UInt8}, {&mapped}, Quantization::per_tensor(0.03F, 100)));
}

}  // namespace

std::vector<Sampler> int8_samplers() {
  return {{"int8_conv", int8_conv},
          {"int8_depthwise", int8_depthwise},
          {"large_int8_conv", large_int8_conv, 10},
          {"int8_conv_transpose", int8_conv_transpose},
          {"int8_fully_connected", int8_fully_connected},
          {"int8_extreme_products", int8_extreme_products, 15},
          {"int8_matmul", int8_matmul},
          {"int8_colour_planes", int8_colour_planes, 5},
          {"int8_binary", int8_binary},
          {"int8_pool", int8_pool},
          {"int8_rows", int8_rows},
          {"int8_conversions", int8_conversions}};
}

}  // namespace strop::test
