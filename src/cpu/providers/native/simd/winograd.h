#pragma once

// Winograd's F(m, r) gets m outputs of an r-tap filter from m + r - 1 products, by evaluating data
// and filter as polynomials at that many points. The points are, in order: zero, pairs +p and -p,
// and infinity. There are 4, 6 or 8.

#include <array>
#include <cstdint>

#include "ir/ops/activation.h"

namespace strop::cpu::native {

constexpr int kMaxWinogradPoints = 8;

/// The p of a pair. Rounding errors are least when they lie evenly around 1.
constexpr double winograd_root(int points, int pair) {
  constexpr double kRoots[][3] = {{1}, {0.6875, 1.5}, {1, 0.5, 2}};
  return kRoots[points / 2 - 2][pair];
}

/// The product of (z - p^2) over all pairs but `skipped`, lowest power first.
constexpr std::array<double, 4> winograd_pair_polynomial(int points, int skipped) {
  std::array<double, 4> product = {1};
  for (int pair = 0; pair < points / 2 - 1; ++pair) {
    if (pair == skipped) continue;
    const double square = winograd_root(points, pair) * winograd_root(points, pair);
    for (int power = 3; power >= 0; --power) {
      product[power] = (power > 0 ? product[power - 1] : 0) - square * product[power];
    }
  }
  return product;
}

/// A tile is a row of pixels, or a square of them with the same transform along both axes.
struct WinogradTile {
  int points;
  int outputs;
  bool is_square;  ///< Then it has 4 or 6 points, and 2 outputs fewer.
};

/// Transforms the channels of one tile. It writes whole vectors, so up to one past `channels`.
struct WinogradInputCall {
  WinogradTile tile;
  const float* const* pixels;  ///< One for each point.
  std::int64_t channels;
  float* output;
  std::int64_t point_stride;
};

/// Turns one tile's products into `sum_bounds(bounds(result + bias) + addend)`.
struct WinogradOutputCall {
  WinogradTile tile;
  const float* products;
  std::int64_t point_stride;
  std::int64_t channels;
  const float* bias;
  float* output;
  const std::int32_t* pixels;  ///< The offset of each output; negative to drop it.
  Activation bounds;
  const float* addend;  ///< Laid out as the output. May be null.
  Activation sum_bounds;
};

/// `output[i]` is the sum of `factors[t] * terms[t][i]`, for `size` floats: whole vectors.
struct WeightedSumCall {
  const float* const* terms;
  const float* factors;
  int count;
  std::int64_t size;
  float* output;
};

}  // namespace strop::cpu::native
