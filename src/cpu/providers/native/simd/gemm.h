#pragma once

#include <algorithm>
#include <cstdint>

#include "ir/ops/activation.h"

namespace strop::cpu::native {

/// A panel is a strip of a matrix's columns, up to this many vectors wide.
constexpr int kMaxPanelVectors = 4;

/// A tile's sums fill the registers that its weights and one input leave. Past 8 rows, their
/// addresses would not fit in registers.
constexpr int max_tile_rows(int registers, int vectors) {
  return std::min(8, (registers - vectors - 1) / vectors);
}

/// Multiplies rows by one panel. All offsets are in floats.
///
/// A row is read in segments of `depth` floats, which lets a convolution read its window where it
/// lies. The result is `sum_bounds(bounds(bias + row * weights) + addend)`. Meanwhile, what
/// follows the panel in memory is fetched into the cache.
struct GemmCall {
  int rows;
  const float* input;
  const std::int32_t* input_rows;  ///< Where each row starts.
  const std::int32_t* segments;    ///< Where each segment starts, within a row.
  int segment_count;
  int depth;

  const float* panel;  ///< The bias, then the weights for each float of a row: whole vectors each.
  int columns;

  float* output;
  const std::int32_t* output_rows;
  std::int64_t vector_stride;  ///< From one vector of an output row to the next.

  Activation bounds;
  const float* addend;  ///< Laid out as the output. May be null.
  Activation sum_bounds;
};

/// Rounds rows, which are read as `GemmCall` reads them, to bfloat16. Each comes out in one piece,
/// two numbers to a word, with a zero behind an odd count. In such words, rows and panels are what
/// `gemm_bfloat16` takes for floats. It reads nothing past its input.
struct NarrowCall {
  int rows;
  const float* input;
  const std::int32_t* input_rows;
  const std::int32_t* segments;
  int segment_count;
  int depth;

  float* words;
  std::int64_t row_words;  ///< From one row to the next.
};

}  // namespace strop::cpu::native
