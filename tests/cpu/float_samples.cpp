#include <algorithm>
#include <numeric>

#include "ir/ops/binary.h"
#include "ir/ops/conv.h"
#include "ir/ops/matmul.h"
#include "ir/ops/movement.h"
#include "ir/ops/normalization.h"
#include "ir/ops/pool.h"
#include "ir/ops/recurrent.h"
#include "ir/ops/reduce.h"
#include "ir/ops/resize.h"
#include "ir/ops/unary.h"
#include "samples.h"
#include "testing/random_forest.h"
#include "testing/signal_layers.h"

namespace strop::test {
namespace {

Unary any_function(Random& random) {
  using enum Unary::Kind;
  const Unary::Kind kind = random.pick({Abs, Neg, Square, Exp, Erf, Tanh, Sigmoid, HardSigmoid,
                                        HardSwish, Silu, Gelu, GeluTanh, LeakyRelu, Elu});
  return {kind, kind == LeakyRelu || kind == Elu ? random.real(0.1F, 1.5F) : 0};
}

Value& maybe_function(Model& model, Random& random, Value& value) {
  return random.chance(0.4) ? model.add(any_function(random), {&value}) : value;
}

// What providers like to fuse behind a layer: a residual, a function, or both.
Graph with_epilogue(Model& model, Random& random, Value& layer) {
  Value* value = &layer;
  if (random.chance(0.4)) {
    value = &model.add(Binary{Binary::Kind::Add, any_activation(random)},
                       {&model.input(layer.shape()), value});
  }
  return model.finish(maybe_function(model, random, *value));
}

Value& add_weighted(Model& model, Random& random, Op op, Value& input, const Shape& filter) {
  std::vector<Value*> inputs = {&input, &model.weights(filter)};
  if (random.chance(0.8)) inputs.push_back(&model.constant({filter[0]}));
  return model.add(std::move(op), inputs);
}

Value& add_any_conv(Model& model, Random& random, Value& input, const Shape& filter) {
  const Shape& shape = input.shape();
  const Window window = {any_axis(random, shape[1], filter[1]),
                         any_axis(random, shape[2], filter[2])};
  return add_weighted(model, random, Conv{window, shape[3] / filter[3], any_activation(random)},
                      input, filter);
}

Value& add_pointwise(Model& model, Random& random, Value& input) {
  return add_weighted(model, random, Conv{.activation = any_activation(random)}, input,
                      {any_channels(random), 1, 1, input.shape()[3]});
}

Value& any_image(Model& model, Random& random, std::int64_t channels) {
  return model.input({any_batch(random), random.integer(1, 11), random.integer(1, 17), channels});
}

Pad::Mode any_pad_mode(Random& random) {
  using enum Pad::Mode;
  return random.pick({Constant, Reflect, Reflect, Symmetric, Edge, Wrap});
}

Graph sample_conv(Random& random) {
  Model model(random);
  const std::int64_t groups = random.pick({1, 1, 1, 2, 3});
  const Shape filter = {groups * any_channels(random), random.integer(1, 3), random.integer(1, 4),
                        random.integer(1, 9)};
  Value& image = maybe_function(model, random, any_image(model, random, groups * filter[3]));
  return with_epilogue(model, random, add_any_conv(model, random, image, filter));
}

Graph sample_conv_3x3(Random& random) {
  Model model(random);
  const std::int64_t dilation = random.pick({1, 1, 2});
  const WindowAxis axis = {1, dilation, dilation, random.integer(dilation, 3)};
  Value& image = any_image(model, random, random.integer(8, 20));
  return with_epilogue(model, random,
                       add_weighted(model, random, Conv{{axis, axis}, 1, any_activation(random)},
                                    image, {random.integer(8, 35), 3, 3, image.shape()[3]}));
}

Graph sample_conv_1d(Random& random) {
  Model model(random);
  const Shape filter = {any_channels(random), 1, random.integer(2, 10), random.integer(8, 20)};
  Value* signal = &model.input({any_batch(random), 1, random.integer(5, 90), filter[3]});
  signal = &maybe_function(model, random, *signal);
  if (random.chance(0.5)) {
    const Pad pad = {{0, 0, random.integer(0, 4), 0}, {0, 0, 2, 0}, any_pad_mode(random)};
    signal = &model.add(pad, {signal});
  }
  const Window window = {{}, any_axis(random, signal->shape()[2], filter[2])};
  return with_epilogue(
      model, random,
      add_weighted(model, random, Conv{window, 1, any_activation(random)}, *signal, filter));
}

Graph sample_conv_transpose(Random& random) {
  Model model(random);
  const bool is_1d = random.chance(0.5);
  const std::int64_t groups = random.pick({1, 1, 1, 2});
  const Shape filter = {groups * random.integer(1, 20), is_1d ? 1 : random.integer(1, 4),
                        random.integer(1, 8), random.integer(1, 20)};
  const Shape shape = {any_batch(random), is_1d ? 1 : random.integer(3, 5),
                       random.integer(3, is_1d ? 40 : 6), groups * filter[3]};
  const auto axis = [&] {
    return WindowAxis{random.integer(1, 4), random.pick({1, 1, 1, 2}), random.integer(-1, 1),
                      random.integer(-2, 1)};
  };
  const ConvTranspose conv = {
      {is_1d ? WindowAxis{} : axis(), axis()}, groups, any_activation(random)};
  return with_epilogue(model, random,
                       add_weighted(model, random, conv, model.input(shape), filter));
}

// A depthwise layer, with or without the layers that surround it in mobile networks.
Graph sample_depthwise(Random& random) {
  Model model(random);
  Value* value = &any_image(model, random, any_channels(random));
  if (random.chance(0.6)) {
    value = random.chance(0.7) ? &add_pointwise(model, random, *value)
                               : &model.conv(*value, any_channels(random), 3, 2);
    value = &maybe_function(model, random, *value);
  }
  const Shape filter = {value->shape()[3], random.pick({1, 3, 3, 5}), random.pick({2, 3, 3, 5, 7}),
                        1};
  value = &add_any_conv(model, random, *value, filter);
  if (random.chance(0.6)) {
    value = &add_pointwise(model, random, maybe_function(model, random, *value));
  }
  return with_epilogue(model, random, *value);
}

// Large enough to be cut into bands and shared among threads.
Graph sample_large_block(Random& random) {
  Model model(random);
  Value& image = model.input({1, random.integer(30, 45), random.integer(40, 60), 4});
  const std::int64_t channels = random.integer(33, 50);
  Value& wide = maybe_function(model, random, model.conv(image, channels, 1));
  Value& mixed = model.conv(wide, channels, random.pick({3, 5}), random.pick({1, 2}), channels);
  return with_epilogue(model, random, model.conv(mixed, 5, 1));
}

// Two layers with enough rows to go through both in blocks.
Graph sample_chain(Random& random) {
  Model model(random);
  Value& image =
      model.input({1, random.integer(15, 20), random.integer(20, 30), random.integer(1, 6)});
  Value& wide = model.conv(image, random.integer(1, 60), random.pick({1, 3}));
  return with_epilogue(model, random,
                       add_pointwise(model, random, maybe_function(model, random, wide)));
}

// So deep that it is multiplied in slices, which hold several segments or part of one.
Graph sample_deep_conv(Random& random) {
  Model model(random);
  const std::int64_t channels = random.pick({90, 130, 800});
  Value& image = model.input({1, 3, random.integer(4, 7), channels});
  const WindowAxis axis = {1, random.pick({1, 2}), 2, 2};
  const Shape filter = {random.integer(1, 20), channels < 800 ? 3 : 1, channels < 800 ? 3 : 2,
                        channels};
  return with_epilogue(model, random,
                       add_weighted(model, random, Conv{{axis, axis}}, image, filter));
}

// Enough work for threads to share in several tasks for each block of rows.
Graph sample_large_product(Random& random) {
  Model model(random);
  const Shape filter = {random.integer(200, 260), random.integer(200, 220)};
  Value& rows = model.input({random.pick({195, 270}), filter[1]});
  return with_epilogue(model, random, add_weighted(model, random, FullyConnected{}, rows, filter));
}

// One image with enough pixels for each thread to reduce a part of them.
Graph sample_large_reduction(Random& random) {
  using enum Reduce::Kind;
  Model model(random);
  Value& image =
      model.input({1, random.integer(20, 40), random.integer(20, 40), random.integer(50, 150)});
  return model.finish(model.add(Reduce{random.pick({Sum, Mean, Max}), {1, 2}, true}, {&image}));
}

Graph sample_squeeze_excite(Random& random) {
  Model model(random);
  Value& image = any_image(model, random, any_channels(random));
  Value& mean = model.add(Reduce{Reduce::Kind::Mean, {1, 2}, true}, {&image});
  Value& gate = model.add(Unary{Unary::Kind::Sigmoid}, {&model.conv(mean, image.shape()[3], 1)});
  Value& scaled = model.add(Binary{Binary::Kind::Mul}, {&gate, &image});
  return with_epilogue(model, random, add_pointwise(model, random, scaled));
}

Graph sample_fully_connected(Random& random) {
  Model model(random);
  const Shape filter = {random.integer(1, 90), random.pick({1, 7, 40, 2100})};
  Value& rows =
      model.input({any_batch(random), random.integer(1, filter[1] > 40 ? 9 : 120), filter[1]});
  return with_epilogue(
      model, random,
      add_weighted(model, random, FullyConnected{any_activation(random)}, rows, filter));
}

Graph sample_matmul(Random& random) {
  Model model(random);
  const std::int64_t depth = random.integer(1, 20);
  const std::int64_t columns = random.integer(1, 70);
  const MatMul matmul = {random.chance(0.5)};
  Shape right = matmul.transpose_rhs ? Shape{columns, depth} : Shape{depth, columns};
  if (random.chance(0.7)) right.insert(right.begin(), random.pick({1, 3}));
  Value& left = model.input({2, random.pick({1, 3}), random.integer(1, 15), depth});
  return model.finish(model.add(matmul, {&left, &model.input(right)}));
}

Graph sample_recurrent(Random& random) {
  Model model(random);
  const std::int64_t batch = any_batch(random);
  const std::int64_t features = random.integer(1, 12);
  const std::int64_t width = random.integer(1, 20);
  const bool is_lstm = random.chance(0.5);
  const std::int64_t gates = (is_lstm ? 4 : 3) * width;
  std::vector<Value*> inputs = {&model.input({random.integer(1, 6), batch, features}),
                                &model.input({batch, width})};
  if (is_lstm) inputs.push_back(&model.input({batch, width}));
  inputs.push_back(&model.weights({gates, features}));
  inputs.push_back(&model.weights({gates, width}));
  inputs.push_back(&model.constant({gates}));
  if (!is_lstm) inputs.push_back(&model.constant({gates}));
  const bool reverse = random.chance(0.5);
  const Op op =
      is_lstm ? Op(Lstm{reverse, random.pick({0.0F, 0.4F})}) : Op(Gru{reverse, random.chance(0.5)});
  return model.finish(model.add(op, inputs));
}

Graph sample_function(Random& random) {
  Model model(random);
  Value& gain = model.graph().add_constant(Tensor::scalar(random.pick({1e-3F, 1.0F, 4.0F, 20.0F})));
  Value& scaled = model.add(Binary{Binary::Kind::Mul}, {&model.input(any_shape(random)), &gain});
  const Op op = random.chance(0.1) ? Op(Clamp{{-0.5F, 0.75F}}) : Op(any_function(random));
  return model.finish(model.add(op, {&scaled}));
}

Graph sample_binary(Random& random) {
  using enum Binary::Kind;
  Model model(random);
  const Shape full = any_shape(random);
  const auto operand = [&] {
    Shape shape(full.begin() + (random.chance(0.2) ? 1 : 0), full.end());
    for (std::int64_t& size : shape) size = random.chance(0.25) ? 1 : size;
    return &model.input(shape);
  };
  const Binary::Kind kind = random.pick({Add, Sub, Mul, Div, Min, Max, SquaredDifference, PRelu});
  return model.finish(model.add(Binary{kind, any_activation(random)}, {operand(), operand()}));
}

Graph sample_pool(Random& random) {
  Model model(random);
  Value& image = any_image(model, random, any_channels(random));
  Pool pool = {random.pick({Pool::Kind::Max, Pool::Kind::Average}), {}, {}, any_activation(random)};
  for (const int axis : {1, 2}) {
    const std::int64_t taps = random.integer(1, std::min<std::int64_t>(image.shape()[axis], 4));
    pool.kernel.push_back(taps);
    pool.window.push_back(
        {random.integer(1, 3), 1, random.integer(0, taps / 2), random.integer(0, taps - 1)});
  }
  return model.finish(model.add(pool, {&image}));
}

Graph sample_reduction(Random& random) {
  using enum Reduce::Kind;
  Model model(random);
  Value& input = model.input(any_shape(random));
  const int last = input.rank() - 1;
  Axes axes = {static_cast<int>(random.chance(0.5) ? last : random.integer(0, last))};
  if (random.chance(0.3)) {
    const Softmax softmax = {axes[0], random.pick({1.0F, 9.0F}), random.chance(0.2)};
    return model.finish(model.add(softmax, {&input}));
  }
  while (axes.back() < last && random.chance(0.5)) axes.push_back(axes.back() + 1);
  const Reduce reduce = {random.pick({Sum, Mean, Max}), axes, random.chance(0.5)};
  return model.finish(model.add(reduce, {&input}));
}

Graph sample_layer_norm(Random& random) {
  Model model(random);
  const Shape shape = {random.integer(1, 4), random.integer(1, 9), random.integer(3, 70)};
  const Axes axes = random.pick<Axes>({{2}, {2}, {1, 2}});
  std::vector<Value*> inputs = {&model.input(shape)};
  for (std::int64_t extra = random.integer(0, 2); extra > 0; --extra) {
    inputs.push_back(&model.constant({shape.begin() + random.pick({axes[0], 2}), shape.end()}));
  }
  return model.finish(model.add(LayerNorm{axes}, inputs));
}

Graph sample_fft(Random& random) {
  Model model(random);
  const auto add = random.pick({add_random_fft, add_random_fft, add_random_inverse_fft});
  return model.finish(add(model.graph(), random, any_fft_length(random)));
}

Graph sample_trees(Random& random) {
  Model model(random);
  return model.finish(add_random_forest(model.graph(), random));
}

Graph sample_banded(Random& random) {
  Model model(random);
  return model.finish(add_random_banded_layer(model.graph(), random, random.chance(0.3)));
}

Graph sample_transpose(Random& random) {
  Model model(random);
  Shape shape = any_shape(random);
  shape.back() = any_channels(random);
  Axes permutation(shape.size());
  std::iota(permutation.begin(), permutation.end(), 0);
  for (int& axis : permutation) std::swap(axis, permutation[random.integer(0, shape.size() - 1)]);
  return model.finish(model.add(Transpose{permutation}, {&model.input(shape)}));
}

Graph sample_slice_pad_concat(Random& random) {
  Model model(random);
  Value& input = model.input(any_shape(random));
  Slice slice;
  Pad pad = {.mode = random.chance(0.5) ? Pad::Mode::Constant : any_pad_mode(random),
             .value = 0.5F};
  for (const std::int64_t size : input.shape()) {
    pad.before.push_back(random.integer(0, std::min<std::int64_t>(size - 1, 2)));
    pad.after.push_back(random.integer(0, std::min<std::int64_t>(size - 1, 2)));
    const bool backwards = random.chance(0.1);
    slice.ranges.push_back(backwards ? Slice::Range{size - 1, size, -1}
                                     : Slice::Range{pad.after.back() / 2, size});
  }
  Value& part = model.add(slice, {&model.add(pad, {&input})});
  std::vector<Value*> parts(random.integer(1, 4), &part);
  parts.push_back(&input);
  return model.finish(
      model.add(Concat{static_cast<int>(random.integer(0, input.rank() - 1))}, parts));
}

Graph sample_resize(Random& random) {
  Model model(random);
  Value& image = any_image(model, random, random.integer(1, 9));
  const auto rule = random.pick(
      {&Resize::Axis::half_pixel, &Resize::Axis::align_corners, &Resize::Axis::asymmetric});
  const Resize resize = {{rule(image.shape()[1], random.integer(1, 20)),
                          rule(image.shape()[2], random.integer(1, 20))}};
  return model.finish(model.add(resize, {&image}));
}

}  // namespace

std::vector<Sampler> float_samplers() {
  return {
      {"conv", sample_conv},
      {"conv_3x3", sample_conv_3x3},
      {"conv_1d", sample_conv_1d},
      {"conv_transpose", sample_conv_transpose},
      {"depthwise", sample_depthwise},
      {"large_block", sample_large_block, 4},
      {"chain", sample_chain, 4},
      {"deep_conv", sample_deep_conv, 4},
      {"large_product", sample_large_product, 2},
      {"large_reduction", sample_large_reduction, 6},
      {"squeeze_excite", sample_squeeze_excite},
      {"fully_connected", sample_fully_connected},
      {"matmul", sample_matmul},
      {"attention", sample_attention, 40},
      {"recurrent", sample_recurrent},
      {"function", sample_function, 150},
      {"binary", sample_binary},
      {"pool", sample_pool},
      {"reduction", sample_reduction},
      {"layer_norm", sample_layer_norm},
      {"fft", sample_fft, 90},
      {"banded", sample_banded},
      {"trees", sample_trees},
      {"transpose", sample_transpose},
      {"slice_pad_concat", sample_slice_pad_concat},
      {"resize", sample_resize},
  };
}

}  // namespace strop::test
