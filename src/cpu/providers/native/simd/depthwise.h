#pragma once

#include <cstdint>

#include "ir/geometry/window.h"
#include "ir/ops/activation.h"

namespace strop::cpu::native {

/// Outputs are computed in strips of at most this many pixels. A row of the plane must be long
/// enough for its last strip to be whole.
constexpr int kMaxDepthwiseStrip = 8;

/// Copies a row of pixels into planes, a whole vector of channels to each.
struct SplitPlanesCall {
  const float* input;
  std::int64_t pixel_stride;
  std::int64_t pixels;
  std::int64_t channels;
  float* planes;
  std::int64_t plane_stride;
};

/// Convolves rows of a plane: an image whose pixels are one vector of channels each, with the
/// padding of its columns written out. All offsets are in floats.
struct DepthwiseCall {
  const float* plane;
  const std::int32_t* plane_rows;  ///< Where each row of the image starts.
  std::int64_t height;

  const float* weights;  ///< The bias, then each tap: a vector each.
  std::int64_t row_taps;
  std::int64_t column_taps;
  WindowAxis row_window;
  WindowAxis column_window;
  Activation bounds;

  std::int64_t first_row;  ///< Of the result.
  std::int64_t rows;
  std::int64_t width;
  float* output;  ///< Where `first_row` goes.
  std::int64_t pixel_stride;
  std::int64_t channels;  ///< How many lanes to store.
  bool stores_bfloat16;   ///< Two to a float. Only with `kBfloat16Pairs`, and an even count of
                          ///< channels.
};

}  // namespace strop::cpu::native
