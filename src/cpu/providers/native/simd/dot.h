#pragma once

#include <algorithm>
#include <cstdint>

namespace strop::cpu::native {

/// A tile has up to this many columns, and as many rows as then fit in the registers.
constexpr int max_dot_columns(int registers) { return registers / 8; }
constexpr int dot_tile_rows(int registers, int columns) {
  return std::min(8, registers / 2 / columns);
}

/// Multiplies rows, which are read as `GemmCall` reads them, by a few columns. The vectors lie
/// along the depth, and their lanes are summed at the end.
struct DotCall {
  int rows;
  const float* input;
  const std::int32_t* input_rows;  ///< Filled up to whole tiles with any rows that exist.
  const std::int32_t* segments;
  int segment_count;
  int depth;

  /// For each vector of each segment, one of each column. Zeros fill up the last of a segment.
  const float* weights;
  int columns;  ///< A power of two.

  float* sums;  ///< Dense, for whole tiles, and with room for a vector more.
};

}  // namespace strop::cpu::native
