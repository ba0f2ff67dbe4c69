#pragma once

// Winograd's F(4x4, 3x3) in integers, which gives the very sums of the direct convolution from a
// quarter of its products. The points are 0, 1, -1, 2, -2 and infinity.
//
// Inputs and weights stay within int16 when they are transformed. The weights leave out all
// fractions, so each sum comes out 576 = 9 * 64 times too large, and wraps around. Modulo 2^32, the
// 9 can be divided out. The 64 costs six bits, so the true sum must fit the other 26.

#include <array>
#include <cstdint>
#include <span>

#include "cpu/providers/native/simd/int8_layer.h"

namespace strop::cpu::native {

constexpr int kSquareOutputs = 4;  ///< Along one side of a square of results.
constexpr int kSquareSide = 6;     ///< The same for its inputs and its points.
constexpr int kSquarePoints = kSquareSide * kSquareSide;
constexpr std::int64_t kLargestSquareSum = (1 << 25) - 1;

/// In vectors of sums.
constexpr int widest_square_panel(int registers) { return registers / 8; }

/// Transforms the inputs of some neighbouring squares in one row. Strides count elements.
struct SquareInputsCall {
  std::array<const std::int8_t*, kSquareSide> rows;  ///< Each at its first element inside.
  PatchAxis columns;                                 ///< In elements.
  std::int16_t zero_point;
  std::int64_t channels;
  std::int64_t squares;

  std::int16_t* strip;  ///< Scratch for each of `rows`, with a vector to spare behind each.
  std::int64_t strip_stride;

  std::int16_t* points;  ///< Channels for each point and square. Up to a vector more is written.
  std::int64_t point_stride;
  std::int64_t square_stride;
};

/// Where the results of a square go, and how many lie inside the image.
struct SquarePlace {
  std::int32_t output;
  std::int16_t rows;
  std::int16_t columns;
};

/// Multiplies transformed inputs by one panel, and finishes the results. For each point, the panel
/// has a row of weights for each pair of input channels.
struct SquareProductsCall {
  const Int8TileCall& results;  ///< Only its rounding, stage, form and output count.
  const Int8Panel& panel;
  std::int64_t pairs;

  const std::int16_t* points;
  std::int64_t point_stride;
  std::int64_t square_stride;

  std::span<const SquarePlace> squares;
  std::int32_t pixel_step;
  std::int32_t row_step;
  std::int32_t* products;  ///< Scratch for the panel's sums at each point of each square.
};

}  // namespace strop::cpu::native
