#include "formats/lowering/spatial.h"
#include "formats/pt2/operators/operators.h"

namespace strop::formats::pt2 {
namespace {

// Layers also take a single sample, without the batch axis.
template <typename Layer>
Term with_batch_axis(Term x, int spatial_axes, Layer layer) {
  return x.rank() == spatial_axes + 1 ? layer(x.unsqueeze(0)).squeeze({0}) : layer(x);
}

Window window_of(Call& call, const Shape& kernel, const Shape& default_stride) {
  const auto count = static_cast<int>(kernel.size());
  const Shape strides = call.per_axis("stride", count, default_stride);
  const Shape dilations = call.per_axis("dilation", count, Shape{1});
  const std::string named = call.text("padding", "");
  if (!named.empty() && named != "same" && named != "valid")
    refuse("padding='{}' is not supported", named);
  const Shape paddings = named.empty() ? call.per_axis("padding", count, Shape{0}) : Shape(count);

  Window window;
  for (int i = 0; i < count; ++i) {
    const WindowAxis axis = {strides[i], dilations[i], paddings[i], paddings[i]};
    // At a stride of one, which "same" requires, the padding does not depend on the input's size.
    window.push_back(named == "same" ? axis.with_same_padding(1, kernel[i]) : axis);
  }
  return window;
}

Term convolution_layer(Call& call, bool is_transposed) {
  const Term weights = call.tensor("weight");
  const int count = weights.rank() - 2;
  require_spatial_axes(count);
  Window window = window_of(call, {weights.shape().begin() + 2, weights.shape().end()}, {1});
  const Shape output_padding = call.per_axis("output_padding", count, Shape{0});
  for (int i = 0; i < count && is_transposed; ++i) {
    require(output_padding[i] >= 0 && window[i].pad_after >= 0, "its padding is negative");
    window[i].pad_after -= output_padding[i];
  }
  return with_batch_axis(call.self(), count, [&](Term x) {
    return (is_transposed ? convolve_transposed : convolve)(
        x, weights, call.optional_tensor("bias"), window, call.integer("groups", 1));
  });
}

Term convolution(Call& call) { return convolution_layer(call, call.flag("transposed")); }
Term transposed_convolution(Call& call) { return convolution_layer(call, true); }

template <Pool::Kind Kind, int SpatialAxes>
Term pool_layer(Call& call) {
  const Shape kernel = call.per_axis("kernel_size", SpatialAxes);
  const Pool op = {Kind, kernel, window_of(call, kernel, kernel)};
  const PoolEdges edges = {call.flag("ceil_mode"),
                           call.flag("count_include_pad", Kind == Pool::Kind::Average)};
  return with_batch_axis(call.self(), SpatialAxes, [&](Term x) { return pool(x, op, edges); });
}

template <Pool::Kind Kind, int SpatialAxes>
Term adaptive_pool_layer(Call& call) {
  const Shape sizes = call.per_axis("output_size", SpatialAxes);
  return with_batch_axis(call.self(), SpatialAxes,
                         [&](Term x) { return adaptive_pool(x, Kind, sizes); });
}

constexpr auto kSpatialOperators = std::to_array<AtenOperator>({
    {"_adaptive_avg_pool2d", adaptive_pool_layer<Pool::Kind::Average, 2>},
    {"_adaptive_avg_pool3d", adaptive_pool_layer<Pool::Kind::Average, 3>},
    {"adaptive_avg_pool1d", adaptive_pool_layer<Pool::Kind::Average, 1>},
    {"adaptive_avg_pool2d", adaptive_pool_layer<Pool::Kind::Average, 2>},
    {"adaptive_avg_pool3d", adaptive_pool_layer<Pool::Kind::Average, 3>},
    {"adaptive_max_pool1d", adaptive_pool_layer<Pool::Kind::Max, 1>},
    {"adaptive_max_pool2d", adaptive_pool_layer<Pool::Kind::Max, 2>},
    {"adaptive_max_pool3d", adaptive_pool_layer<Pool::Kind::Max, 3>},
    {"avg_pool1d", pool_layer<Pool::Kind::Average, 1>},
    {"avg_pool2d", pool_layer<Pool::Kind::Average, 2>},
    {"avg_pool3d", pool_layer<Pool::Kind::Average, 3>},
    {"conv1d", convolution},
    {"conv2d", convolution},
    {"conv3d", convolution},
    {"conv_transpose1d", transposed_convolution},
    {"conv_transpose2d", transposed_convolution},
    {"conv_transpose3d", transposed_convolution},
    {"convolution", convolution},
    {"max_pool1d", pool_layer<Pool::Kind::Max, 1>},
    {"max_pool1d_with_indices", pool_layer<Pool::Kind::Max, 1>},
    {"max_pool2d", pool_layer<Pool::Kind::Max, 2>},
    {"max_pool2d_with_indices", pool_layer<Pool::Kind::Max, 2>},
    {"max_pool3d", pool_layer<Pool::Kind::Max, 3>},
    {"max_pool3d_with_indices", pool_layer<Pool::Kind::Max, 3>},
});

}  // namespace

AtenFamily spatial_operators() { return kSpatialOperators; }

}  // namespace strop::formats::pt2
