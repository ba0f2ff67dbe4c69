#pragma once

// Softmax and layer norm of a row of int8 or int16, by the rules in arithmetic/.

#include <cstdint>
#include <optional>
#include <span>

#include "arithmetic/fixed_point.h"

namespace strop::cpu::native {

/// The first half of a softmax: the exponential of each element's distance from the largest. The
/// routine returns the sum from which the rule finds its divisor.
struct ExponentialsCall {
  /// Those of int16 are this many bits too large, which makes their products exact.
  static constexpr int kWideShift = 15;

  int element_bytes;
  const std::int32_t* by_distance;  ///< For int8, as `SoftmaxRule` has them.
  int dropped_bits;                 ///< Of each of those, in the sum.
  arithmetic::Multiplier to_curve;  ///< This and the next are for int16, as in `WideSoftmaxRule`.
  const std::int16_t* knots;
  std::int64_t count;
  const void* input;
  std::int32_t* exponentials;  ///< Written in whole vectors.
};

/// The second half, for rows that lie one after another:
/// `stage(requantize(requantize(exponential, reciprocal), rescale))`.
struct ProbabilitiesCall {
  int element_bytes;
  std::span<const arithmetic::Multiplier> reciprocals;  ///< One for each row.
  std::optional<arithmetic::Multiplier> rescale;
  arithmetic::OutputStage stage;
  std::int64_t count;
  const std::int32_t* exponentials;
  void* output;
};

/// Rows that lie one after another, as `LayerNormRule` says.
struct Int8LayerNormCall {
  static constexpr int kFractionBits = 12;

  int element_bytes;
  float epsilon;
  const std::int32_t* gains;  ///< One for each column, as of `offsets`.
  const std::int32_t* offsets;
  arithmetic::OutputStage stage;
  std::int64_t columns;
  std::int64_t rows;
  const void* input;
  void* output;
};

}  // namespace strop::cpu::native
