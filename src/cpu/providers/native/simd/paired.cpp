#include "cpu/providers/native/simd/paired.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "cpu/providers/native/simd/entry_points.h"

#if HWY_TARGET == HWY_AVX3

HWY_BEFORE_NAMESPACE();
namespace strop::cpu::native::HWY_NAMESPACE {
namespace {

static_assert(kPairedRun == kLanes);

HWY_INLINE __mmask16 first_lanes(int count) { return (1U << HWY_MIN(count, kLanes)) - 1; }
HWY_INLINE Vector load_up_to(const float* from, int count) {
  return Vector{_mm512_maskz_loadu_ps(first_lanes(count), from)};
}
HWY_INLINE float sum_of_lanes(Vector value) { return hn::GetLane(hn::SumOfLanes(kFloats, value)); }

constexpr int kFloatBias = 127;
constexpr int kFloatMantissaBits = 23;

HWY_INLINE int exponent_of(float positive) {
  return (std::bit_cast<std::int32_t>(positive) >> kFloatMantissaBits) - kFloatBias;
}
HWY_INLINE float two_to_the(int exponent) {
  return std::bit_cast<float>((exponent + kFloatBias) << kFloatMantissaBits);
}

// Returns the sum of the squares of what it wrote.
HWY_INLINE float gather_scaled(const ConvertCall& call, const float* row, float* to) {
  const int depth = call.depth;
  const float* scales = call.scales;
  Vector squares[3] = {splat(0), splat(0), splat(0)};
  for (int segment = 0; segment < call.segment_count; ++segment, to += depth, scales += depth) {
    const float* from = row + call.segments[segment];
    int i = 0;
    for (; i + kPairedBlock <= depth; i += kPairedBlock) {
      STROP_UNROLL for (int run = 0; run < 3; ++run) {
        const Vector value = load(from + i + run * kLanes) * load(scales + i + run * kLanes);
        squares[run] = hn::MulAdd(value, value, squares[run]);
        store(value, to + i + run * kLanes);
      }
    }
    for (; i < depth; i += kLanes) {
      const Vector value = load_up_to(from + i, depth - i) * load_up_to(scales + i, depth - i);
      squares[0] = hn::MulAdd(value, value, squares[0]);
      store_up_to(value, to + i, depth - i);
    }
  }
  return sum_of_lanes(squares[0] + squares[1] + squares[2]);
}

// For a row whose squares overflow or vanish. Scales it to about 1, renews `squares`, and returns
// what undoes that. A row of zeros gets a length of zero, so that its results are exactly the bias.
HWY_NOINLINE float bring_into_range(float* row, int steps, float& squares) {
  Vector largest = splat(0);
  for (int i = 0; i < steps; i += kLanes) {
    largest = larger(largest, hn::Abs(load_up_to(row + i, steps - i)));
  }
  const float magnitude = hn::GetLane(hn::MaxOfLanes(kFloats, largest));
  if (std::isnan(squares) || std::isinf(magnitude) || magnitude == 0) {
    const float length = squares == 0 ? 0 : 1;
    squares = 1;
    return length;
  }
  const int exponent = std::clamp(exponent_of(magnitude), 1 - kFloatBias, kFloatBias - 1);
  Vector total = splat(0);
  for (int i = 0; i < steps; i += kLanes) {
    const Vector value = load_up_to(row + i, steps - i) * splat(two_to_the(-exponent));
    total = hn::MulAdd(value, value, total);
    store_up_to(value, row + i, steps - i);
  }
  squares = sum_of_lanes(total);
  return two_to_the(exponent);
}

// Finds the row's correction while it scales it by `factor`.
HWY_INLINE void normalize_row(float* row, int steps, Vector factor) {
  Vector correction = splat(0);
  int i = 0;
  for (; i + kPairedBlock <= steps; i += kPairedBlock) {
    Vector runs[3];
    STROP_UNROLL for (int run = 0; run < 3; ++run) {
      runs[run] = load(row + i + run * kLanes) * factor;
      store(runs[run], row + i + run * kLanes);
    }
    correction = hn::NegMulAdd(runs[0], runs[1], correction);
  }
  for (; i < steps; i += kLanes)
    store_up_to(load_up_to(row + i, steps - i) * factor, row + i, steps - i);
  row[steps + kPairedCorrection] = sum_of_lanes(correction);
}

}  // namespace

void convert_for_pairing(const ConvertCall& call) {
  // The second pass over a row waits for a sum over the first, so a few rows take each together.
  constexpr int kTogether = 4;
  const int steps = call.steps;
  for (int first = 0; first < call.rows; first += kTogether) {
    const int count = HWY_MIN(kTogether, call.rows - first);
    float* const words = call.words + first * call.row_words;
    float squares[kTogether];
    for (int r = 0; r < count; ++r) {
      squares[r] =
          gather_scaled(call, call.input + call.input_rows[first + r], words + r * call.row_words);
    }
    for (int r = 0; r < count; ++r) {
      float* row = words + r * call.row_words;
      const bool is_in_range = squares[r] > 0x1p-80F && squares[r] < 0x1p80F;
      const float length = is_in_range ? 1 : bring_into_range(row, steps, squares[r]);
      const int exponent = exponent_of(squares[r]) >> 1;
      normalize_row(row, steps, splat(two_to_the(-exponent)));
      row[steps + kPairedLength] = length * two_to_the(exponent);
    }
  }
}

int count_small(const float* numbers, int count, float bound) {
  int large = 0;
  for (int i = 0; i < count; i += kLanes) {
    const auto is_large = hn::Abs(load_up_to(numbers + i, count - i)) > splat(bound);
    large += static_cast<int>(hn::CountTrue(kFloats, is_large));
  }
  return count - large;
}

void add_shares(const ConvertCall& call) {
  const int depth = call.depth;
  for (int row = 0; row < call.rows; ++row) {
    const float* from = call.input + call.input_rows[row];
    Vector totals[2] = {splat(0), splat(0)};
    for (int segment = 0; segment < call.segment_count; ++segment) {
      for (int i = 0; i < depth; i += kLanes) {
        const Vector sum =
            totals[0] + hn::Abs(load_up_to(from + call.segments[segment] + i, depth - i));
        totals[0] = totals[1];
        totals[1] = sum;
      }
    }
    const float total = sum_of_lanes(totals[0] + totals[1]);
    if (!std::isnormal(total)) continue;
    const Vector share = splat(1 / total);
    float* to = call.words;
    for (int segment = 0; segment < call.segment_count; ++segment, to += depth) {
      for (int i = 0; i < depth; i += kLanes) {
        const Vector size = hn::Abs(load_up_to(from + call.segments[segment] + i, depth - i));
        store_up_to(hn::MulAdd(size, share, load_up_to(to + i, depth - i)), to + i, depth - i);
      }
    }
  }
}

}  // namespace strop::cpu::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
