#pragma once

#include <cstdint>

#include "ir/ops/activation.h"

namespace strop::cpu::native {

/// Writes one pixel: for each channel, the maximum over a window, or `scale` times the sum.
struct PoolCall {
  bool is_max;
  float scale;
  Activation bounds;
  const float* input;
  std::int64_t pixels;     ///< In the window: at least one.
  std::int64_t row_width;  ///< The last row may be shorter.
  std::int64_t pixel_stride;
  std::int64_t row_stride;
  std::int64_t channels;
  float* output;
};

/// Dense rows, none of them empty. `softmax` may work in place.
struct RowsCall {
  const float* input;
  float* output;
  std::int64_t rows;
  std::int64_t columns;
  bool is_max = false;  ///< For `reduce_rows`, which otherwise sums.
  float scale = 1;      ///< Of that sum; or for `softmax` the positive beta.
};

struct LayerNormCall {
  RowsCall data;
  float epsilon;
  const float* scale;  ///< A row, or null.
  const float* bias;   ///< A row, or null.
};

}  // namespace strop::cpu::native
