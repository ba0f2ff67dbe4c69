#pragma once

// The one form in which the native kernels, float32 and int8, see a layer with weights.

#include <optional>
#include <string_view>
#include <vector>

#include "cpu/providers/native/range.h"
#include "cpu/providers/native/simd/gemm.h"
#include "cpu/providers/provider.h"
#include "ir/geometry/window.h"
#include "ir/ops/activation.h"
#include "ir/ops/movement.h"

namespace strop::cpu::native {

/// One spatial axis of a `ConvLayer`.
struct ConvAxis : SlidingAxis {
  /// What a `Pad` in front adds to `input`, inside the window's own zeros.
  std::int64_t border_before = 0;
  std::int64_t border_after = 0;
  Pad::Mode border_mode = Pad::Mode::Constant;

  /// The input position that lies `padded` from the start of all padding; negative for a zero.
  std::int64_t source_of(std::int64_t padded) const;

  std::int64_t padding_before() const { return window.pad_before + border_before; }
  std::int64_t padded_size() const {
    return padding_before() + input + border_after + window.pad_after;
  }
  bool is_pointwise() const { return taps == 1 && window.stride == 1 && padded_size() == input; }
};

/// A convolution, transposed convolution or fully connected layer, in one form. The last is a
/// pointwise convolution of one long row.
struct ConvLayer {
  const Node* node = nullptr;
  const Node* pad = nullptr;  ///< A `Pad` in front of `node` whose work the layer takes over.
  bool is_transposed = false;
  std::int64_t batch = 1;
  ConvAxis rows;
  ConvAxis columns;
  std::int64_t groups = 1;
  std::int64_t input_channels = 1;   ///< Of one group.
  std::int64_t output_channels = 1;  ///< Of one group.
  Activation bounds;
  GemmMethod method = GemmMethod::Plain;  ///< Depthwise and Winograd kernels ignore it.

  const Value& input() const { return (pad != nullptr ? pad : node)->input(0); }
  std::int64_t input_pixel_floats() const { return groups * input_channels; }
  std::int64_t output_pixel_floats() const { return groups * output_channels; }
  std::int64_t output_pixels() const { return batch * rows.output * columns.output; }
  std::int64_t depth() const { return rows.taps * columns.taps * input_channels; }

  /// Whether neighbouring taps read neighbouring floats, so that a row of the window is one
  /// segment.
  bool taps_adjoin() const { return groups == 1 && columns.window.dilation == 1; }
  std::int64_t window_segments() const { return rows.taps * (taps_adjoin() ? 1 : columns.taps); }

  bool is_pointwise() const { return rows.is_pointwise() && columns.is_pointwise(); }
  bool is_depthwise() const {
    return !is_transposed && groups > 1 && input_channels == 1 && output_channels == 1;
  }

  /// The bytes that `method` takes off the size of the weights.
  double bytes_spared() const;

  /// Why no native kernel can take the layer, or nothing.
  std::string_view obstacle() const;

  const float* weights() const;
  const float* bias() const;  ///< Null if the layer has no bias.

  /// Call this once the weights are packed.
  void release_weights() const;

  /// The `Pad`, if any, and then `tail`.
  Nodes leading(const Nodes& tail) const;
};

/// Reads a float32 layer's filters a few at a time. Deferred weights are then folded in the cache,
/// on their way into a panel, and never exist whole. It allocates only for those.
class FilterReader {
 public:
  explicit FilterReader(const ConvLayer& layer) : layer_(layer) {}

  /// The filters of these output channels, one after another. They last until the next call.
  const float* read(Range channels);

 private:
  const ConvLayer& layer_;
  std::vector<float> filters_;
};

/// Nothing if `node` is null, has no weights, or is not all float32.
std::optional<ConvLayer> as_layer(const Node* node, GemmMethod method = GemmMethod::Plain);

/// As `as_layer`, for any element type. `weights` and `bias` then work only for float32.
std::optional<ConvLayer> as_layer_of_any_type(const Node& node);

/// The layer alone, and also with the `Pad` in front of it where it can take that over.
std::vector<ConvLayer> with_and_without_pad(const ConvLayer& layer);

}  // namespace strop::cpu::native
