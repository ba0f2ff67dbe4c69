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
#include "ir/ops/resize.h"
#include "ir/ops/unary.h"
#include "samples.h"

namespace strop::test {
namespace {

// Powers of two make ties, which is where roundings differ.
float any_scale_near(Random& random, float scale) {
  return random.chance(0.3) ? std::exp2(std::round(std::log2(scale)))
                            : scale * random.real(0.5F, 2);
}

Quantization any_quantization(Random& random, DType dtype = DType::Int8) {
  const auto [min, max] = range_of(dtype);
  const auto zero_point = dtype == DType::Int16 && random.chance(0.7)
                              ? 0
                              : random.pick<std::int64_t>({min, max, 0, random.integer(min, max),
                                                           random.integer(min, 0)});
  return Quantization::per_tensor(any_scale_near(random, 5.F / static_cast<float>(max - min)),
                                  static_cast<std::int32_t>(zero_point));
}

DType any_activation_type(Random& random) {
  return random.chance(0.25) ? DType::Int16 : DType::Int8;
}

Value& quantized_input(Model& model, Random& random, Shape shape, DType dtype) {
  return model.input({dtype, std::move(shape), any_quantization(random, dtype)});
}

Value& int8_input(Model& model, Random& random, Shape shape) {
  return quantized_input(model, random, std::move(shape), DType::Int8);
}

Value& any_input(Model& model, Random& random, Shape shape) {
  return quantized_input(model, random, std::move(shape), any_activation_type(random));
}

Value& quantized_image(Model& model, Random& random, std::int64_t channels) {
  return any_input(model, random,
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

// Its offset is sometimes one that reads the table from the end.
Value& with_lookup(Model& model, Random& random, Value& bytes) {
  Graph& graph = model.graph();
  Value& table = graph.add_constant(random.tensor({DType::Int8, {256}, any_quantization(random)}));
  Value& offset = graph.add_constant(Tensor::of<std::int32_t>({}, {random.pick({128, 128, 0})}));
  Value& positions =
      model.add(Binary{Binary::Kind::Add}, {&model.add(Cast{DType::Int32}, {&bytes}), &offset});
  return model.add(Gather{0}, {&table, &positions}, table.quantization());
}

Value& with_element_map(Model& model, Random& random, Value& data) {
  using enum Binary::Kind;
  if (data.dtype() == DType::Int8 && random.chance(0.15)) return with_lookup(model, random, data);
  const Quantization result = any_quantization(random, data.dtype());
  if (random.chance(0.4)) {
    const auto kind = data.dtype() == DType::Int8 ? Unary::Kind::Tanh : Unary::Kind::Abs;
    Value& function = model.add(Unary{kind}, {&data}, any_quantization(random, data.dtype()));
    if (random.chance(0.6)) return function;
    return model.add(Binary{Mul, any_activation(random)}, {&function, &data}, result);
  }
  Value* other = &data;
  if (random.chance(0.15)) {
    other = &model.graph().add_constant(
        random.tensor({data.dtype(), data.shape(), any_quantization(random, data.dtype())}));
  } else if (random.chance(0.9)) {
    other = &quantized_input(model, random, data.shape(), data.dtype());
  }
  std::vector<Value*> operands = {&data, other};
  if (random.chance(0.5)) std::swap(operands[0], operands[1]);
  return model.add(
      Binary{random.pick({Add, Add, Add, Sub, Mul, PRelu, Max}), any_activation(random)}, operands,
      result);
}

// With int16 inputs, the bias decides whether the sums have 32 bits or 64.
Value& add_layer(Model& model, Random& random, Op op, Value& input, const Shape& filter) {
  Graph& graph = model.graph();
  const TensorType weights = {DType::Int8, filter, any_weight_quantization(random, filter)};
  std::vector<Value*> inputs = {&input, &graph.add_constant(random.tensor(weights))};
  if (random.chance(0.8)) {
    const bool is_wide = input.dtype() == DType::Int16 && random.chance(0.7);
    Tensor bias = random.tensor({is_wide ? DType::Int64 : DType::Int32, {filter[0]}});
    if (random.chance(0.15)) {
      const auto huge = random.pick<std::int32_t>({INT32_MIN, INT32_MAX, 1 << 28, -(1 << 30)});
      if (is_wide) {
        bias.mutable_values<std::int64_t>()[0] = std::int64_t{huge} << 8;
      } else {
        bias.mutable_values<std::int32_t>()[0] = huge;
      }
    }
    inputs.push_back(&graph.add_constant(std::move(bias)));
  }
  return model.add(std::move(op), inputs, any_quantization(random, input.dtype()));
}

Value& add_conv(Model& model, Random& random, Value& input, const Shape& filter) {
  const Shape& shape = input.shape();
  const Window window = {any_axis(random, shape[1], filter[1]),
                         any_axis(random, shape[2], filter[2])};
  return add_layer(model, random, Conv{window, shape[3] / filter[3], any_activation(random)}, input,
                   filter);
}

Graph finish_with_maps(Model& model, Random& random, Value& layer) {
  Value* result = &layer;
  for (std::int64_t maps = random.pick({0, 0, 1, 2}); maps > 0; --maps) {
    result = &with_element_map(model, random, *result);
  }
  return model.finish(*result);
}

Graph finish_int8_layer(Model& model, Random& random, Op op, Value& input, const Shape& filter) {
  return finish_with_maps(model, random, add_layer(model, random, std::move(op), input, filter));
}

Graph finish_int8_conv(Model& model, Random& random, Value& input, const Shape& filter) {
  return finish_with_maps(model, random, add_conv(model, random, input, filter));
}

Value& maybe_padded(Model& model, Random& random, Value& input) {
  if (!random.chance(0.3)) return input;
  const Pad pad = {.before = {0, random.integer(0, 2), 1, 0}, .after = {0, 1, 2, 0}};
  return model.add(pad, {&input}, input.quantization());
}

Graph int8_conv(Random& random) {
  Model model(random);
  const std::int64_t groups = random.pick({1, 1, 1, 2, 3});
  const std::int64_t channels = random.integer(1, 9);
  Value& input = maybe_padded(model, random, quantized_image(model, random, groups * channels));
  return finish_int8_conv(
      model, random, input,
      {groups * any_channels(random), random.integer(1, 3), random.integer(1, 4), channels});
}

Graph int8_depthwise(Random& random) {
  Model model(random);
  const std::int64_t channels = any_channels(random);
  return finish_int8_conv(
      model, random, quantized_image(model, random, channels),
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
  return finish_int8_conv(model, random, any_input(model, random, shape), filter);
}

// The larger ones make several blocks of Winograd's squares, which start in the middle of a row.
Graph int8_three_by_three(Random& random) {
  Model model(random);
  const bool is_large = random.chance(0.2);
  const std::int64_t side = is_large ? 34 : 11;
  const std::int64_t channels = random.pick<std::int64_t>({1, 2, 7, 16, is_large ? 3 : 35});
  Value& input = int8_input(model, random,
                            {random.integer(1, 2), random.integer(side / 4, side),
                             random.integer(side / 4, side), channels});
  Window window(2);
  for (WindowAxis& axis : window)
    axis = {1, 1, random.pick({0, 1, 1, 7}), random.pick({1, 1, 2, 6})};
  return finish_int8_layer(model, random, Conv{window, 1, any_activation(random)},
                           maybe_padded(model, random, input),
                           {is_large ? 20 : random.pick({1, 16, 30, 70, 130}), 3, 3, channels});
}

// Sums on both sides of the 26 bits that Winograd's squares hold. The bias cancels them.
Graph int8_long_three_by_three(Random& random) {
  Model model(random);
  const Shape filter = {16, 3, 3, random.pick({114, 115, 116})};
  const auto weight = random.pick<std::int8_t>({INT8_MIN, INT8_MAX});
  const auto sum = static_cast<std::int32_t>(9 * filter[3] * weight * UINT8_MAX);
  Value& magnitudes = model.add(Unary{Unary::Kind::Abs}, {&model.input({1, 14, 14, filter[3]})});
  Graph& graph = model.graph();
  const std::vector<Value*> inputs = {
      &model.add(Quantize{}, {&magnitudes}, Quantization::per_tensor(1e-9F, INT8_MIN)),
      &graph.add_constant(Tensor::of(filter, std::vector(element_count(filter), weight),
                                     Quantization::per_tensor(1, 0))),
      &graph.add_constant(Tensor::of({filter[0]}, std::vector(filter[0], 50 - sum)))};
  return model.finish(model.add(Conv{Window(2)}, inputs, Quantization::per_tensor(2e-9F, 0)));
}

// Few channels on rows of even length, where neighbouring pixels are joined. The larger images take
// several bands.
Graph int8_depthwise_block(Random& random) {
  Model model(random);
  const bool is_large = random.chance(0.15);
  const std::int64_t narrow = random.integer(1, 8);
  const std::int64_t wide = is_large ? 96 : random.pick({2, 8, 16, 24, 33, 64});
  Value* x = &any_input(model, random,
                        {is_large ? 1 : any_batch(random), random.integer(1, is_large ? 40 : 12),
                         is_large ? 48 : random.pick({1, 4, 7, 8, 12}), narrow});
  x = random.chance(0.7)
          ? &add_layer(model, random, Conv{Window(2), 1, any_activation(random)}, *x,
                       {wide, 1, 1, narrow})
          : &add_conv(model, random, maybe_padded(model, random, *x), {wide, 3, 2, narrow});
  x = &maybe_padded(model, random, *x);
  if (random.chance(0.6)) {
    const Window window(2, {random.integer(1, 2), 1, 1, 1});
    x = &add_layer(model, random, Conv{window, wide, any_activation(random)}, *x, {wide, 3, 3, 1});
  } else {
    x = &add_conv(model, random, *x, {wide, random.integer(1, 5), random.integer(1, 5), 1});
  }
  return finish_int8_layer(model, random, Conv{Window(2), 1, any_activation(random)}, *x,
                           {random.pick({1, 5, 16, 40}), 1, 1, wide});
}

// Windows that lie wholly in the padding or skip most of the input, in grouped layers and in a
// pointwise one too.
Graph int8_unusual_block(Random& random) {
  Model model(random);
  const auto add_unusual = [&](Value& input, const Shape& filter) -> Value& {
    Window window(2);
    for (const int axis : {0, 1}) {
      WindowAxis& own = window[axis];
      own = {random.pick({1, 1, 1, 2, 5}), random.pick({1, 1, 1, 6}), random.pick({0, 0, 1, 9})};
      own.pad_after = std::max(random.pick<std::int64_t>({0, 0, 1, 9}),
                               own.extent(filter[axis + 1]) - input.shape()[axis + 1]);
    }
    const Conv conv = {window, input.shape()[3] / filter[3], any_activation(random)};
    return add_layer(model, random, conv, input, filter);
  };
  const std::int64_t groups = random.pick({1, 2, 3, 8});
  const std::int64_t narrow = random.integer(1, 4);
  const std::int64_t wide = groups * random.pick({2, 8, 11});
  Value* x = &any_input(
      model, random,
      {random.integer(1, 3), random.integer(1, 9), random.integer(1, 9), groups * narrow});
  x = &add_unusual(*x, {wide, random.integer(1, 3), random.integer(1, 3), narrow});
  x = &add_unusual(maybe_padded(model, random, *x),
                   {wide, random.pick({1, 3, 3, 4}), random.integer(1, 4), 1});
  const Shape last = {groups * random.integer(1, 6), 1, 1, random.pick({wide, wide / groups})};
  if (random.chance(0.3)) return finish_with_maps(model, random, add_unusual(*x, last));
  return finish_int8_layer(model, random, Conv{Window(2), wide / last[3]}, *x, last);
}

// The largest products there are, and more of them than 32 bits hold.
Graph int16_long_sums(Random& random) {
  Model model(random);
  const bool is_depthwise = random.chance(0.3);
  const std::int64_t length = random.integer(250, 700);
  const Shape filter = {random.integer(2, 20), 1, length, 1};
  const Shape shape = {1, 1, length + random.integer(0, 8), is_depthwise ? filter[0] : 1};
  Value& lowest =
      model.add(Quantize{DType::Int16},
                {&model.add(Unary{Unary::Kind::Neg},
                            {&model.add(Unary{Unary::Kind::Abs}, {&model.input(shape)})})},
                Quantization::per_tensor(1e-9F, 0));
  const std::vector<std::int8_t> weights(element_count(filter), INT8_MIN);
  const auto weight_zero = static_cast<std::int32_t>(random.pick({0, INT8_MAX}));
  Value& constant = model.graph().add_constant(
      Tensor::of(filter, weights, Quantization::per_tensor(1, weight_zero)));
  return model.finish(model.add(Conv{Window(2), shape[3]}, {&lowest, &constant},
                                Quantization::per_tensor(2.1e-4F, 0)));
}

Graph int8_conv_transpose(Random& random) {
  Model model(random);
  const std::int64_t groups = random.pick({1, 1, 2, 6});
  const std::int64_t channels = random.integer(1, 9);
  const Shape filter = {groups * random.integer(1, groups > 2 ? 3 : 20), random.integer(1, 4),
                        random.integer(1, 5), channels};
  Window window(2);
  for (const int axis : {0, 1}) {
    window[axis] = {random.integer(1, 3), random.pick({1, 1, 2})};
    const std::int64_t most_cropped = (window[axis].extent(filter[axis + 1]) - 1) / 2;
    window[axis].pad_before = random.integer(0, most_cropped);
    window[axis].pad_after = random.integer(-2, most_cropped);
  }
  return finish_int8_layer(model, random, ConvTranspose{window, groups, any_activation(random)},
                           quantized_image(model, random, groups * channels), filter);
}

Graph int8_fully_connected(Random& random) {
  Model model(random);
  const std::int64_t depth = random.integer(1, 300);
  Value& input = any_input(model, random, {random.pick({1, 1, 2, 7, 65}), depth});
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

// The long ones take several stretches of a wide sum, and are worth sharing among threads.
Graph int8_matmul(Random& random) {
  Model model(random);
  const bool is_long = random.chance(0.2);
  const std::int64_t depth = is_long ? random.integer(250, 300) : random.integer(1, 40);
  const std::int64_t rows = random.integer(1, is_long ? 50 : 15);
  const std::int64_t columns = random.integer(1, 70);
  const bool is_transposed = random.chance(0.5);
  const DType dtype = random.chance(0.4) ? DType::Int16 : DType::Int8;
  Value& lhs =
      quantized_input(model, random, {is_long ? 1 : random.integer(1, 2), 1, rows, depth}, dtype);
  Value& rhs = quantized_input(model, random,
                               {is_long ? 1 : random.integer(1, 3), is_transposed ? columns : depth,
                                is_transposed ? depth : columns},
                               random.chance(0.8) ? dtype : DType::Int8);
  Quantization result = any_quantization(random, dtype);
  result.scales[0] *= random.pick({1e-3F, 5.F, 20.F, 100.F});
  return model.finish(model.add(MatMul{is_transposed}, {&lhs, &rhs}, result));
}

Graph int8_colour_planes(Random& random) {
  Model model(random);
  Value& planes = int8_input(model, random, {random.integer(1, 2), 3, random.integer(1, 3000)});
  return model.finish(model.add(Transpose{{0, 2, 1}}, {&planes}, planes.quantization()));
}

Graph int8_transpose(Random& random) {
  Model model(random);
  Value& input =
      any_input(model, random, {any_batch(random), random.integer(1, 40), random.integer(1, 300)});
  return model.finish(model.add(Transpose{{0, 2, 1}}, {&input}, input.quantization()));
}

Graph int8_binary(Random& random) {
  using enum Binary::Kind;
  Model model(random);
  const Shape shape = random.chance(0.3) ? Shape{3, random.integer(16, 100), random.integer(2, 70)}
                                         : any_shape(random);
  const DType dtype = any_activation_type(random);
  std::vector<Value*> operands;
  for (int i = 0; i < 2; ++i) {
    Shape own = shape;
    for (std::int64_t& size : own) size = random.chance(0.2) ? 1 : size;
    operands.push_back(&quantized_input(model, random, own, dtype));
  }
  const Binary op = {random.pick({Add, Sub, Mul, Mul, SquaredDifference, PRelu, Min, Max}),
                     any_activation(random)};
  return model.finish(model.add(op, operands, any_quantization(random, dtype)));
}

Graph int8_pool(Random& random) {
  Model model(random);
  Value& input = quantized_image(model, random, any_channels(random));
  Pool pool = {.kind = random.pick({Pool::Kind::Max, Pool::Kind::Average}),
               .activation = any_activation(random)};
  for (const int axis : {0, 1}) {
    const std::int64_t taps = random.integer(1, input.shape()[axis + 1]);
    pool.kernel.push_back(taps);
    pool.window[axis] = {random.integer(1, 3), 1, random.integer(0, taps - 1), taps / 2};
  }
  return model.finish(model.add(pool, {&input}, input.quantization()));
}

Graph int8_resize(Random& random) {
  Model model(random);
  Value& input = quantized_image(model, random, any_channels(random));
  Resize resize;
  for (const int axis : {0, 1}) {
    const std::int64_t size = input.shape()[axis + 1];
    const auto sampling = random.pick(
        {&Resize::Axis::half_pixel, &Resize::Axis::align_corners, &Resize::Axis::asymmetric});
    resize.axes[axis] = sampling(size, random.chance(0.5) ? 2 * size : random.integer(1, 20));
  }
  return model.finish(model.add(resize, {&input}, input.quantization()));
}

Graph int8_rows(Random& random) {
  Model model(random);
  Value& input = any_input(model, random, any_shape(random));
  const auto axis = static_cast<int>(random.integer(0, input.rank() - 1));
  if (random.chance(0.4)) {
    const Quantization for_int8 =
        random.chance(0.7) ? Quantization::per_tensor(1.F / 256, -128) : any_quantization(random);
    const Quantization for_int16 = Quantization::per_tensor(1.F / 32768, 0);
    return model.finish(model.add(Softmax{axis, random.real(0.5F, 4)}, {&input},
                                  input.dtype() == DType::Int8 ? for_int8 : for_int16));
  }
  Reduce reduce = {random.pick({Reduce::Kind::Sum, Reduce::Kind::Mean, Reduce::Kind::Max}), {axis}};
  if (axis + 1 < input.rank() && random.chance(0.5)) reduce.axes.push_back(axis + 1);
  if (reduce.kind == Reduce::Kind::Max)
    return model.finish(model.add(reduce, {&input}, input.quantization()));
  return model.finish(model.add(reduce, {&input}, any_quantization(random, input.dtype())));
}

// With a flat row, the sum passes 32 bits and every probability vanishes.
Graph int8_long_softmax(Random& random) {
  Model model(random);
  const DType dtype = random.pick({DType::Int8, DType::Int16});
  Value& input = quantized_input(model, random, {3, random.pick({300, 700, 2049, 9000})}, dtype);
  const Quantization for_int8 = Quantization::per_tensor(random.pick({1.F / 256, 1e-5F}), -128);
  const Quantization for_int16 = Quantization::per_tensor(1.F / 32768, 0);
  return model.finish(model.add(Softmax{1, random.pick({0.F, 0.1F, 1.F, 30.F})}, {&input},
                                dtype == DType::Int8 ? for_int8 : for_int16));
}

Graph int8_layer_norm(Random& random) {
  Model model(random);
  Value& input = any_input(model, random, random.chance(0.1) ? Shape{50, 384} : any_shape(random));
  LayerNorm norm = {{input.rank() - 1}, random.pick({0.F, 1e-5F, 1.F})};
  if (input.rank() > 1 && random.chance(0.3)) norm.axes.insert(norm.axes.begin(), input.rank() - 2);
  std::vector<Value*> inputs = {&input};
  for (std::int64_t left = random.pick({0, 1, 2, 2}); left > 0; --left) {
    Shape shape(input.shape().end() - random.integer(1, std::min(input.rank(), 2)),
                input.shape().end());
    if (random.chance(0.2)) shape.back() = 1;
    inputs.push_back(&model.constant(shape));
  }
  Quantization result = any_quantization(random, input.dtype());
  result.scales[0] *= random.pick({1.F, 1.F, 1.F, 1e-2F, 1e-5F});
  return model.finish(model.add(norm, inputs, result));
}

// Through floats and back at a coarser scale, which makes ties, and then through two tables.
Graph int8_conversions(Random& random) {
  using enum Unary::Kind;
  Model model(random);
  Value& input = any_input(model, random, any_shape(random));
  const DType other = any_activation_type(random);
  Quantization coarser = any_quantization(random, other);
  coarser.scales[0] = input.quantization().scale() * random.pick({2.F, 4.F, 1.3F, 1e-9F});
  Value& again = model.add(Quantize{other}, {&model.add(Dequantize{}, {&input})}, coarser);
  Value& rescaled = model.add(Quantize{other}, {&input}, any_quantization(random, other));
  Value& mapped = model.add(Unary{random.pick({Tanh, Gelu, Sigmoid, Abs})}, {&rescaled},
                            any_quantization(random, other));
  model.graph().add_output("again", again);
  return model.finish(
      model.add(Quantize{DType::UInt8}, {&mapped}, Quantization::per_tensor(0.03F, 100)));
}

}  // namespace

std::vector<Sampler> int8_samplers() {
  return {{"int8_conv", int8_conv},
          {"int8_depthwise", int8_depthwise},
          {"large_int8_conv", large_int8_conv, 10},
          {"int8_three_by_three", int8_three_by_three},
          {"int8_long_three_by_three", int8_long_three_by_three, 6},
          {"int8_depthwise_block", int8_depthwise_block},
          {"int8_unusual_block", int8_unusual_block, 15},
          {"int16_long_sums", int16_long_sums, 6},
          {"int8_conv_transpose", int8_conv_transpose},
          {"int8_fully_connected", int8_fully_connected},
          {"int8_extreme_products", int8_extreme_products, 15},
          {"int8_matmul", int8_matmul},
          {"int8_colour_planes", int8_colour_planes, 5},
          {"int8_transpose", int8_transpose, 10},
          {"int8_binary", int8_binary, 60},
          {"int8_pool", int8_pool},
          {"int8_resize", int8_resize, 15},
          {"int8_rows", int8_rows},
          {"int8_long_softmax", int8_long_softmax, 8},
          {"int8_layer_norm", int8_layer_norm},
          {"int8_conversions", int8_conversions}};
}

}  // namespace strop::test
