#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "cpu/providers/provider.h"
#include "ir/ops/activation.h"
#include "ir/ops/movement.h"
#include "ir/ops/window.h"

namespace strop::cpu::native {

/// One spatial axis of a layer.
struct LayerAxis {
  WindowAxis window;
  std::int64_t taps = 1;
  std::int64_t input = 1;
  std::int64_t output = 1;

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
struct Layer {
  const Node* node = nullptr;
  const Node* pad = nullptr;  ///< In front of `node`, and taken over.
  bool is_transposed = false;
  std::int64_t batch = 1;
  LayerAxis rows;
  LayerAxis columns;
  std::int64_t groups = 1;
  std::int64_t input_channels = 1;  ///< Of one group, here and below.
  std::int64_t output_channels = 1;
  Activation bounds;
  Precision precision = Precision::Float32;  ///< Depthwise and Winograd kernels ignore it.

  const Value& input() const { return (pad != nullptr ? pad : node)->input(0); }
  std::int64_t input_pixel_floats() const { return groups * input_channels; }
  std::int64_t output_pixel_floats() const { return groups * output_channels; }
  std::int64_t output_pixels() const { return batch * rows.output * columns.output; }
  std::int64_t depth() const { return rows.taps * columns.taps * input_channels; }

  bool is_pointwise() const { return rows.is_pointwise() && columns.is_pointwise(); }
  bool is_depthwise() const {
    return !is_transposed && groups > 1 && input_channels == 1 && output_channels == 1;
  }

  /// What its precision takes off the size of its weights.
  double bytes_spared() const;

  /// Why no native kernel can take it, or nothing.
  std::string_view obstacle() const;

  const float* weights() const;
  const float* bias() const;  ///< Null if it has none.

  /// Call this once the weights are packed.
  void release_weights() const;

  /// The `Pad`, if any, and then `tail`.
  Nodes leading(const Nodes& tail) const;
};

/// Nothing if `node` is null or no such layer of floats.
std::optional<Layer> as_layer(const Node* node, Precision precision = Precision::Float32);

/// `weights` and `bias` are only for floats.
std::optional<Layer> as_layer_of_any_type(const Node& node);

/// The layer alone, and also with the `Pad` in front of it where it can take that over.
std::vector<Layer> with_and_without_pad(const Layer& layer);

}  // namespace strop::cpu::native
