#pragma once

// The constants of `FixedFft`. Its bytes are those of KISS FFT in fixed point, which TFLite Micro
// uses, so the order of the passes and each rounding are part of the rule.
//
// Pairs of real samples are the points of a complex transform of half the length, by decimation in
// time. Each pass first divides its points by its radix. A last step, or the inverse's first,
// untangles bins k and `points - k`. A product is rounded half up to the elements' fractional
// bits, and whatever is stored wraps.

#include <cstdint>
#include <vector>

#include "ir/dtype.h"
#include "ir/ops/front_end.h"

namespace strop::arithmetic {

struct FixedComplex {
  std::int64_t real = 0;
  std::int64_t imaginary = 0;
};

struct FixedFftPlan {
  /// In each of `blocks` runs of points, it joins `radix` transforms of `span` points each.
  struct Pass {
    std::int64_t radix = 0;
    std::int64_t span = 0;
    std::int64_t blocks = 0;
  };

  std::int64_t points = 0;
  int fraction_bits = 0;
  std::vector<std::int64_t> places;  ///< Where each point lies before the first pass.
  std::vector<Pass> passes;

  /// Leg j of a pass's butterfly k turns by entry `j * k * blocks`.
  std::vector<FixedComplex> twiddles;
  std::vector<FixedComplex> untangling;  ///< For each k from 1 to `points / 2`.

  /// The factor that divides by `divisor`.
  std::int64_t reciprocal(std::int64_t divisor) const {
    return ((std::int64_t{1} << fraction_bits) - 1) / divisor;
  }
};

FixedFftPlan fixed_fft_plan(const FixedFft& op, DType dtype);

}  // namespace strop::arithmetic
