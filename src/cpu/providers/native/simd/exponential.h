#pragma once

// The exponential and its relatives, good to a few parts in ten million. NaN stays NaN.
// Each is a long chain of dependent steps, so they take a bundle of vectors through it side by
// side.

#include <array>
#include <numbers>

#include "cpu/providers/native/simd/vector.h"

HWY_BEFORE_NAMESPACE();
namespace strop::cpu::native::HWY_NAMESPACE {

template <size_t Count>
using Bundle = std::array<Vector, Count>;

/// The bundle of `vector_at(i)`.
template <size_t Count, typename VectorAt>
HWY_INLINE Bundle<Count> each(const VectorAt& vector_at) {
  Bundle<Count> results;
  STROP_UNROLL for (size_t i = 0; i < Count; ++i) results[i] = vector_at(i);
  return results;
}

template <size_t Count>
HWY_INLINE Bundle<Count> times(const Bundle<Count>& a, const Bundle<Count>& b) {
  return each<Count>([&](size_t i) HWY_ATTR { return a[i] * b[i]; });
}

/// Coefficients go from the lowest power to the highest.
template <size_t Count, int Terms>
HWY_INLINE Bundle<Count> polynomial(const Bundle<Count>& x, const float (&coefficients)[Terms]) {
  Bundle<Count> sums;
  STROP_UNROLL for (Vector& sum : sums) sum = splat(coefficients[Terms - 1]);
  STROP_UNROLL for (int term = Terms - 2; term >= 0; --term) {
    STROP_UNROLL for (size_t i = 0; i < Count; ++i) {
      sums[i] = hn::MulAdd(sums[i], x[i], splat(coefficients[term]));
    }
  }
  return sums;
}

/// `power * (1 + fraction * slope)`, where `power` is a power of two, zero or infinity.
template <size_t Count>
struct Exponential {
  Bundle<Count> power;
  Bundle<Count> fraction;
  Bundle<Count> slope;

  HWY_INLINE Bundle<Count> mantissa() const {
    return each<Count>([&](size_t i)
                           HWY_ATTR { return hn::MulAdd(fraction[i], slope[i], splat(1)); });
  }
};

/// exp(rate * x), for a `rate` that is known when compiling.
template <size_t Count>
HWY_INLINE Exponential<Count> exponential(Bundle<Count> x, float rate) {
  // A minimax fit of (2^f - 1) / f, for f from -1/2 to 1/2.
  constexpr float kSlope[] = {0.693147196F, 0.240223489F, 0.0555033317F, 0.00966637924F,
                              0.00134004402F};
  // Adding this rounds to a whole number, and leaves it in the low bits as a biased exponent.
  constexpr float kRounder = 0x1.8p23F + 127;
  constexpr int kMantissaBits = 23;

  const float to_base_two = rate * std::numbers::log2e_v<float>;
  const float to_zero = -127 / to_base_two;
  const float to_infinity = 128 / to_base_two;
  Exponential<Count> parts;
  STROP_UNROLL for (Vector& value : x) {
    value = clamp(value, HWY_MIN(to_zero, to_infinity), HWY_MAX(to_zero, to_infinity));
  }
  const Bundle<Count> rounded = each<Count>(
      [&](size_t i) HWY_ATTR { return hn::MulAdd(x[i], splat(to_base_two), splat(kRounder)); });
  STROP_UNROLL for (size_t i = 0; i < Count; ++i) {
    parts.fraction[i] = hn::MulSub(x[i], splat(to_base_two), rounded[i] - splat(kRounder));
    const auto bits = hn::BitCast(hn::ScalableTag<std::int32_t>(), rounded[i]);
    parts.power[i] = hn::BitCast(kFloats, hn::ShiftLeft<kMantissaBits>(bits));
  }
  parts.slope = polynomial(parts.fraction, kSlope);
  return parts;
}

/// For x up to 88.
template <size_t Count>
HWY_INLINE Bundle<Count> exp(const Bundle<Count>& x, float rate = 1) {
  const Exponential<Count> parts = exponential(x, rate);
  return times(parts.power, parts.mantissa());
}

/// exp(rate * x) - 1, which keeps its precision near zero. The product must not be positive.
template <size_t Count>
HWY_INLINE Bundle<Count> exp_minus_one(const Bundle<Count>& x, float rate) {
  const Exponential<Count> parts = exponential(x, rate);
  return each<Count>([&](size_t i) HWY_ATTR {
    return hn::MulAdd(parts.power[i] * parts.fraction[i], parts.slope[i],
                      parts.power[i] - splat(1));
  });
}

/// factor * sigmoid(rate * x).
template <size_t Count>
HWY_INLINE Bundle<Count> gate(const Bundle<Count>& factor, const Bundle<Count>& x, float rate) {
  const Exponential<Count> parts = exponential(x, -rate);
  const Bundle<Count> mantissa = parts.mantissa();
  return each<Count>([&](size_t i) HWY_ATTR {
    return factor[i] / hn::MulAdd(parts.power[i], mantissa[i], splat(1));
  });
}

template <size_t Count>
HWY_INLINE Bundle<Count> tanh(const Bundle<Count>& x) {
  const Bundle<Count> below_one =
      exp_minus_one(each<Count>([&](size_t i) HWY_ATTR { return hn::Abs(x[i]); }), -2);
  return each<Count>([&](size_t i) HWY_ATTR {
    return hn::CopySign(below_one[i] / (below_one[i] + splat(2)), x[i]);
  });
}

/// atanh(erf(y)) / y, where y squared is `share` times x squared, and `share` is known when
/// compiling. Beyond y = 4, where erf is 1, it stays constant.
template <size_t Count>
HWY_INLINE Bundle<Count> erf_stretch(const Bundle<Count>& x, float share) {
  float minimax_fit[] = {1.12837927F,   0.102769056F,    -1.91830678e-4F, -6.19784757e-4F,
                         8.7637361e-5F, -5.66848064e-6F, 1.41852488e-7F};
  float power = 1;
  STROP_UNROLL for (float& coefficient : minimax_fit) {
    coefficient *= power;
    power *= share;
  }
  return polynomial(
      each<Count>([&](size_t i) HWY_ATTR { return at_most(splat(16 / share), x[i] * x[i]); }),
      minimax_fit);
}

}  // namespace strop::cpu::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
