#include "layers.h"

#include <cmath>

#include <algorithm>

#include "ir/ops/binary.h"
#include "ir/ops/conv.h"
#include "ir/ops/pool.h"

namespace strop::mcu {

Quantization Layers::activation_scale() {
  return Quantization::per_tensor(random_.real(0.04F, 0.06F),
                                  static_cast<std::int32_t>(random_.integer(-40, 40)));
}

Value& Layers::input(Shape shape) {
  return builder_.graph().add_input("x", {DType::Int8, std::move(shape), activation_scale()});
}

Value& Layers::conv(Value& data, const Filter& filter) {
  const Shape shape = {filter.channels, filter.height, filter.width,
                       data.shape().back() / filter.groups};
  const std::int64_t depth = element_count(shape) / filter.channels;
  const float usual_scale = 0.012F / std::sqrt(static_cast<float>(depth));
  const bool is_per_channel = random_.chance(0.7);
  Quantization quantization = Quantization::per_tensor(usual_scale, 0);
  std::vector<std::int32_t> biases = {0};
  for (std::int64_t channel = 1; channel < filter.channels; ++channel) {
    // As training leaves a channel that it has pruned.
    const bool is_dead = is_per_channel && random_.chance(0.1);
    biases.push_back(static_cast<std::int32_t>(is_dead ? random_.pick({-1, 1}) * ((1 << 30) + 5)
                                                       : random_.integer(-3000, 3000)));
    if (!is_per_channel) continue;
    quantization.scales.push_back(is_dead ? 3e-8F : usual_scale * random_.real(0.5F, 1.5F));
    quantization.zero_points.push_back(0);
  }
  Tensor weights = random_.tensor({DType::Int8, shape, quantization});
  std::ranges::replace(weights.mutable_values<std::int8_t>(), INT8_MIN, INT8_MIN + 1);

  const Window window = {filter.down, filter.across};
  const Activation activation = random_.chance(0.3) ? Activation::relu() : Activation{};
  return builder_.add(filter.is_transposed ? Op(ConvTranspose{window, filter.groups, activation})
                                           : Op(Conv{window, filter.groups, activation}),
                      {&data, &builder_.constant(weights),
                       &builder_.constant(Tensor::of({filter.channels}, biases))},
                      activation_scale());
}

Value& Layers::depthwise(Value& data, std::int64_t stride) {
  const Shape& shape = data.shape();
  const WindowAxis axis = {.stride = stride};
  return conv(data, {shape[3], 3, 3, axis.with_same_padding(shape[1], 3),
                     axis.with_same_padding(shape[2], 3), shape[3]});
}

Value& Layers::add(Value& a, Value& b) {
  return builder_.add(Binary{}, {&a, &b}, activation_scale());
}

Value& Layers::max_pool(Value& data) {
  const WindowAxis axis = {.stride = 2};
  const Window window = {axis.with_same_padding(data.shape()[1], 3),
                         axis.with_same_padding(data.shape()[2], 2)};
  return builder_.add(Pool{Pool::Kind::Max, {3, 2}, window}, {&data});
}

Value& Layers::global_average(Value& data) {
  return builder_.add(Pool{Pool::Kind::Average, {data.shape()[1], data.shape()[2]}}, {&data});
}

Value& Layers::random_block(Value& data) {
  const Shape shape = data.shape();
  const std::int64_t channels = random_.pick({3, 4, 6, 8});
  // The window runs along a sequence, or down an image.
  const auto along = [&](std::int64_t count, std::int64_t taps, WindowAxis axis,
                         bool is_transposed = false) {
    return shape[1] == 1 ? Filter{count, 1, taps, {}, axis, 1, is_transposed}
                         : Filter{count, taps, 1, axis, {}, 1, is_transposed};
  };
  switch (random_.integer(0, 7)) {
    case 0: return conv(data, {.channels = channels});
    case 1: return pointwise(depthwise(data, random_.pick({1, 2})), channels);
    case 2: return add(data, conv(conv(data, {.channels = channels}), {.channels = shape[3]}));
    case 3: return add(conv(data, along(shape[3], 3, {.dilation = 2, .pad_before = 4})), data);
    case 4:
      return add(conv(data, along(channels, 1, {.stride = 2})),
                 conv(data, along(channels, 3, {2, 1, 1, 1})));
    case 5: return conv(data, along(channels, 4, {2, 1, 1, 1}, true));
    case 6: return conv(data, {.channels = 2 * shape[3], .groups = shape[3]});
    default: return max_pool(data);
  }
}

Value& Layers::random_network(Value& data, int blocks) {
  Value* value = &data;
  for (int block = 0; block < blocks; ++block) value = &random_block(*value);
  return random_.chance(0.3) ? global_average(*value) : *value;
}

}  // namespace strop::mcu
