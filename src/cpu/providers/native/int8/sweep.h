#pragma once

#include <cstdint>
#include <vector>

#include "cpu/providers/native/conv_layer.h"
#include "cpu/providers/native/simd/int8_layer.h"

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

/// One pass of a window over a layer's input. A convolution is one, and a transposed convolution
/// one for each of its phases.
struct Sweep {
  std::int64_t batch = 1;
  SweepAxis rows;
  SweepAxis columns;
  std::int64_t input_channels = 1;  ///< Of all groups, here and below.
  std::int64_t output_channels = 1;

  /// In bytes: where the first result goes, and how far apart the others lie.
  std::int64_t output_start = 0;
  std::int64_t output_pixel_step = 0;
  std::int64_t output_row_step = 0;
  std::int64_t output_image_step = 0;

  std::int64_t pixels() const { return batch * rows.windows * columns.windows; }
};

/// Where that fills panels of `panel_channels` better, a depthwise sweep takes several neighbouring
/// pixels as one, with as many times the output channels.
std::vector<Sweep> sweeps_of(const ConvLayer& layer, std::int64_t panel_channels);

/// Some whole rows of a sweep's results, or part of one row.
struct SweepTile {
  std::int64_t input;  ///< The first byte that it reads.
  std::int64_t output;
  std::int64_t pixels;
  PatchAxis rows;
  PatchAxis columns;  ///< In elements.
};

/// A sweep, cut so that a tile's patch stays in the cache.
struct Tiling {
  Tiling(const Sweep& sweep, const Int8Microkernel& microkernel, int threads);

  std::vector<SweepTile> tiles;
  std::vector<TilePixel> pixels;  ///< Of the largest tile. The others have the first few.
  std::int64_t patch_stride = 0;  ///< In elements.
  std::int64_t window_step = 0;   ///< In bytes, from a window to the next one in its row.
  std::int64_t patch_bytes = 0;   ///< With the slack that the micro-kernel needs.
};

}  // namespace strop::cpu::native
