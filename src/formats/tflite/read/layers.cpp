#include <numeric>
#include "formats/lowering/volumes.h"
#include "formats/tflite/read/translations.h"
#include "ir/ops/conv.h"
#include "ir/ops/conversion.h"
#include "ir/ops/matmul.h"
#include "ir/ops/pool.h"
#include "reference/reference.h"
#include "support/error.h"

namespace strop::formats::tflite {
namespace {

std::vector<Value*> with_bias(const Operation& op, Value& data, Value& weights, size_t bias_index) {
  if (!op.has_input(bias_index)) return {&data, &weights};
  Value& bias = op.input(bias_index);
  return {&data, &weights, &op.preparation.reshape(bias, {bias.type().elements()})};
}

const Shape& image_shape(const Value& value) {
  require(value.rank() == 4 && value.type().elements() > 0, "expected 4 axes, but got {}",
          to_string(value.shape()));
  return value.shape();
}

Window padded(Window window, fb::Padding padding, const Value& data, const Shape& kernel) {
  require(data.rank() == std::ssize(window) + 2, "expected {} axes, but got {}", window.size() + 2,
          to_string(data.shape()));
  if (padding == fb::Padding::VALID) return window;
  require(padding == fb::Padding::SAME, "its padding is neither SAME nor VALID");
  for (size_t i = 0; i < window.size(); ++i) {
    window[i] = window[i].with_same_padding(data.shape()[i + 1], kernel[i]);
  }
  return window;
}

template <typename Options>
void add_conv(const Operation& op, const Options& options, Value& weights) {
  Value& data = op.input(0);
  const Shape& filter = image_shape(weights);
  const Window window = {{options.stride_h, options.dilation_h},
                         {options.stride_w, options.dilation_w}};
  op.compute(Conv{padded(window, options.padding, data, {filter[1], filter[2]}),
                  image_shape(data)[3] / filter[3], fused_activation(options.activation)},
             with_bias(op, data, weights, 2));
}

void read_conv(const Operation& op) {
  add_conv(op, op.options<fb::Conv2DOptions>(), weights_for(op, op.input(0), 1));
}

void read_depthwise_conv(const Operation& op) {
  Value& weights = weights_for(op, op.input(0), 1);
  require(image_shape(weights)[0] == 1, "its weights {} are not those of a depthwise convolution",
          to_string(weights.shape()));
  Value* channels_first = &op.preparation.transpose(weights, {3, 1, 2, 0});
  if (const Tensor* constant = weights.constant()) {
    channels_first =
        &op.builder.constant(reference::evaluate(*channels_first->producer(), {*constant}).front());
  }
  add_conv(op, op.options<fb::DepthwiseConv2DOptions>(), *channels_first);
}

// The window of a transposed convolution, cropped to give the shape `output`.
Window cropped_to(const Shape& output, Window window, fb::Padding padding, const Shape& data,
                  const Shape& filter) {
  require(output.size() == data.size(), "its output shape {} does not fit its input {}",
          to_string(output), to_string(data));
  for (size_t i = 0; i < window.size(); ++i) {
    WindowAxis& axis = window[i];
    const std::int64_t taps = filter[i + 1];
    const std::int64_t whole = axis.transposed_output_size(data[i + 1], taps);
    // The crop is the padding that a convolution from the output back to the input would get.
    if (padding == fb::Padding::SAME) axis = axis.with_same_padding(output[i + 1], taps);
    axis.pad_after = whole - axis.pad_before - output[i + 1];
  }
  return window;
}

void add_conv_transpose(const Operation& op, const fb::TransposeConvOptionsT& options,
                        const Shape& output, const std::vector<Value*>& operands) {
  const Window window =
      cropped_to(output, {{options.stride_h}, {options.stride_w}}, options.padding,
                 image_shape(*operands[0]), image_shape(*operands[1]));
  op.compute(ConvTranspose{window, 1, fused_activation(options.activation)}, operands);
}

void read_transpose_conv(const Operation& op) {
  Value& data = op.input(2);
  add_conv_transpose(op, op.options<fb::TransposeConvOptions>(), op.output_shape_from(0),
                     with_bias(op, data, weights_for(op, data, 1), 3));
}

// Its options are a C struct as it lay in memory.
void read_mediapipe_transpose_conv(const Operation& op) {
  struct {
    std::int32_t padding;
    std::int32_t stride_w;
    std::int32_t stride_h;
  } raw = {};
  const flatbuffers::Vector<std::uint8_t>* bytes = op.stored.custom_options();
  require(bytes != nullptr && bytes->size() >= sizeof(raw), "its options are missing");
  std::memcpy(&raw, bytes->data(), sizeof(raw));
  constexpr std::int32_t kSame = 1;
  constexpr std::int32_t kValid = 2;
  require(raw.padding == kSame || raw.padding == kValid, "its padding is neither SAME nor VALID");
  require(!op.scope.is_resized, "it works only at the input size that the file declares");

  const fb::TransposeConvOptionsT options = {
      .padding = raw.padding == kSame ? fb::Padding::SAME : fb::Padding::VALID,
      .stride_w = raw.stride_w,
      .stride_h = raw.stride_h};
  add_conv_transpose(op, options, op.output_type().shape,
                     with_bias(op, op.input(0), op.input(1), 2));
}

/// The operands of CONV_3D or CONV_3D_TRANSPOSE, which TFLite has only for floats.
struct VolumeLayer {
  /// `output_axis` is where the file's weights have their output channels.
  VolumeLayer(const Operation& op, size_t data_index, int output_axis, size_t bias_index)
      : emitter(op.builder),
        options(op.options<fb::Conv3DOptions>()),
        window{{options.stride_d, options.dilation_d},
               {options.stride_h, options.dilation_h},
               {options.stride_w, options.dilation_w}},
        data(emitter.term(op.input(data_index))),
        weights(emitter.term(weights_for(op, data.value(), 1)).move_axis(output_axis, 0)) {
    require(data.is_real() && data.rank() == 5 && weights.rank() == 5,
            "it takes floats of 5 axes, not {} and {}", to_string(data.value().type()),
            to_string(op.input(1).type()));
    if (op.has_input(bias_index)) bias = emitter.term(op.input(bias_index)).flatten();
  }

  Emitter emitter;
  fb::Conv3DOptionsT options;
  Window window;
  Term data;
  Term weights;
  std::optional<Term> bias;
};

void read_conv_3d(const Operation& op) {
  const VolumeLayer layer(op, 0, -1, 2);
  const Shape& filter = layer.weights.shape();
  const Conv conv = {padded(layer.window, layer.options.padding, layer.data.value(),
                            {filter.begin() + 1, filter.end() - 1}),
                     1, fused_activation(layer.options.activation)};
  op.set_output(convolve_volume(conv, layer.data, layer.weights, layer.bias).value());
}

void read_conv_3d_transpose(const Operation& op) {
  const VolumeLayer layer(op, 2, -2, 3);
  const ConvTranspose conv = {
      cropped_to(op.output_shape_from(0), layer.window, layer.options.padding, layer.data.shape(),
                 layer.weights.shape()),
      1, fused_activation(layer.options.activation)};
  op.set_output(convolve_volume(conv, layer.data, layer.weights, layer.bias).value());
}

/// An average rounds halves away from a stored zero, which for uint8 is upwards. Its int8 twin has
/// negative numbers, so the pool works on the file's own numbers, in int16.
Value& average_as_unsigned(const Builder& builder, const Pool& pool, Value& data) {
  const Quantization twin = *data.type().quantization;
  const auto own = Quantization::per_tensor(twin.scale(), twin.zero_point() - INT8_MIN);
  Value& average = builder.add(pool, {&builder.add(Quantize{DType::Int16}, {&data}, own)});
  return builder.add(Quantize{DType::Int8}, {&average}, twin);
}

template <Pool::Kind kKind>
void read_pool(const Operation& op) {
  const auto options = op.options<fb::Pool2DOptions>();
  Value& data = op.input(0);
  const Shape kernel = {options.filter_h, options.filter_w};
  const Window window =
      padded({{options.stride_h}, {options.stride_w}}, options.padding, data, kernel);
  const Pool pool = {kKind, kernel, window, fused_activation(options.activation)};
  const bool is_even = options.filter_h % 2 == 0 || options.filter_w % 2 == 0;
  const bool has_halves =
      kKind == Pool::Kind::Average && (is_even || options.padding == fb::Padding::SAME);
  op.set_output(op.is_uint8(0) && data.type().is_quantized() && has_halves
                    ? average_as_unsigned(op.builder, pool, data)
                    : op.builder.add(pool, {&data}));
}

void read_fully_connected(const Operation& op) {
  const auto options = op.options<fb::FullyConnectedOptions>();
  require(options.weights_format == 0, "shuffled weights are not supported");
  Value* data = &op.input(0);
  Value& weights = weights_for(op, *data, 1);
  require(weights.rank() == 2 && weights.type().elements() > 0, "its weights {} are not a matrix",
          to_string(weights.shape()));
  const std::int64_t depth = weights.shape()[1];
  if (!options.keep_num_dims) {
    data = &op.preparation.reshape(*data, {data->type().elements() / depth, depth});
  }
  op.compute(FullyConnected{fused_activation(options.activation)},
             with_bias(op, *data, weights, 2));
}

void read_batch_matmul(const Operation& op) {
  const auto options = op.options<fb::BatchMatMulOptions>();
  Value* lhs = &op.input(0);
  if (options.adjoint_lhs && lhs->rank() >= 2) {
    Axes swapped(lhs->rank());
    std::iota(swapped.begin(), swapped.end(), 0);
    std::swap(swapped.end()[-1], swapped.end()[-2]);
    lhs = &op.preparation.transpose(*lhs, swapped);
  }
  op.compute(MatMul{options.adjoint_rhs}, {lhs, &weights_for(op, *lhs, 1)});
}

}  // namespace

Value& weights_for(const Operation& op, const Value& data, size_t index) {
  Value& weights = op.input(index);
  if (!data.type().is_float32() || !weights.type().is_quantized()) return weights;
  require(weights.constant() != nullptr, "its quantized weights are computed at run time");
  Value*& floats = op.scope.shared->float_weights[&weights];  // A loop asks in each step.
  if (floats == nullptr) {
    floats = &op.builder.constant(Tensor::of(weights.shape(), weights.constant()->to_floats()));
  }
  return *floats;
}

Translations layer_translations() {
  return {
      {"AVERAGE_POOL_2D", read_pool<Pool::Kind::Average>},
      {"BATCH_MATMUL", read_batch_matmul},
      {"CONV_2D", read_conv},
      {"CONV_3D", read_conv_3d},
      {"CONV_3D_TRANSPOSE", read_conv_3d_transpose},
      {"Convolution2DTransposeBias", read_mediapipe_transpose_conv},
      {"DEPTHWISE_CONV_2D", read_depthwise_conv},
      {"FULLY_CONNECTED", read_fully_connected},
      {"MAX_POOL_2D", read_pool<Pool::Kind::Max>},
      {"TRANSPOSE_CONV", read_transpose_conv},
  };
}

}  // namespace strop::formats::tflite
