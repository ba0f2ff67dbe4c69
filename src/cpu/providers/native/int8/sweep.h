#pragma once

#include <cstdint>
#include <vector>

#include "cpu/providers/native/conv_layer.h"

namespace strop::cpu::native {

/// How a window moves along one axis of an image.
struct SweepAxis {
  struct Tap {
    std::int64_t index;   ///< In the filter.
    std::int64_t offset;  ///< From the start of the window.
  };

  std::vector<Tap> taps;  ///< By rising offset. There may be none.
  std::int64_t inputs = 1;
  std::int64_t start = 0;  ///< Of the first window; negative in the padding.
  std::int64_t stride = 1;
  std::int64_t reach = 1;  ///< The length of a window.
  std::int64_t windows = 1;

  /// The input positions under `count` neighbouring windows.
  std::int64_t span(std::int64_t count) const { return (count - 1) * stride + reach; }
};

/// Where the pixels of an image lie, in elements.
struct PixelLayout {
  std::int64_t pixel_step = 0;
  std::int64_t row_step = 0;

  /// The columns may be dealt out in turns to several planes of each row. The pixels that windows
  /// of that stride read at one tap then lie side by side.
  std::int64_t planes = 1;

  std::int64_t at(std::int64_t y, std::int64_t x) const {
    if (planes == 1) return y * row_step + x * pixel_step;
    return y * row_step + x % planes * (row_step / planes) + x / planes * pixel_step;
  }
};

/// One pass of a window over a layer's input. A convolution is one, and a transposed convolution
/// one for each of its phases.
struct Sweep {
  std::int64_t batch = 1;
  SweepAxis rows;
  SweepAxis columns;
  std::int64_t input_channels = 1;  ///< Of all groups, here and below.
  std::int64_t output_channels = 1;

  /// In elements: where the first result goes, and how the others lie from there.
  std::int64_t output_start = 0;
  PixelLayout output;
  std::int64_t output_image_step = 0;

  std::int64_t pixels() const { return batch * rows.windows * columns.windows; }
};

/// For a layer that is not transposed, with the rows of its images.
Sweep sweep_of(const ConvLayer& layer);

/// For any layer. A pointwise one takes all its pixels as one row.
std::vector<Sweep> sweeps_of(const ConvLayer& layer);

}  // namespace strop::cpu::native
