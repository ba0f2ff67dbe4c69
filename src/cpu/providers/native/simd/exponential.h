#pragma once

// The exponential and its relatives, good to a few parts in ten million. NaN stays NaN.

#include <numbers>

#include "cpu/providers/native/simd/vector.h"

HWY_BEFORE_NAMESPACE();
namespace strop::cpu::native::HWY_NAMESPACE {

/// Coefficients go from the lowest power to the highest.
template <int Count>
HWY_INLINE Vector polynomial(Vector x, const float (&coefficients)[Count]) {
  Vector sum = splat(coefficients[Count - 1]);
  STROP_UNROLL for (int i = Count - 2; i >= 0; --i) sum =
      hn::MulAdd(sum, x, splat(coefficients[i]));
  return sum;
}

/// `power * (1 + fraction * slope)`, where `power` is a power of two, zero or infinity.
struct Exponential {
  Vector power;
  Vector fraction;
  Vector slope;

  HWY_INLINE Vector mantissa() const { return hn::MulAdd(fraction, slope, splat(1)); }
};

/// exp(rate * x), for a `rate` that is known when compiling.
HWY_INLINE Exponential exponential(Vector x, float rate) {
  // A minimax fit of (2^f - 1) / f, for f from -1/2 to 1/2.
  constexpr float kSlope[] = {0.693147196F, 0.240223489F, 0.0555033317F, 0.00966637924F,
                              0.00134004402F};
  // Adding this rounds to a whole number, and leaves it in the low bits as a biased exponent.
  constexpr float kRounder = 0x1.8p23F + 127;
  constexpr int kMantissaBits = 23;

  const float to_base_two = rate * std::numbers::log2e_v<float>;
  const float to_zero = -127 / to_base_two;
  const float to_infinity = 128 / to_base_two;
  x = clamp(x, HWY_MIN(to_zero, to_infinity), HWY_MAX(to_zero, to_infinity));
  const Vector rounded = hn::MulAdd(x, splat(to_base_two), splat(kRounder));
  const Vector fraction = hn::MulSub(x, splat(to_base_two), rounded - splat(kRounder));
  const auto bits = hn::BitCast(hn::ScalableTag<std::int32_t>(), rounded);
  return {hn::BitCast(kFloats, hn::ShiftLeft<kMantissaBits>(bits)), fraction,
          polynomial(fraction, kSlope)};
}

/// For x up to 88.
HWY_INLINE Vector exp(Vector x, float rate = 1) {
  const Exponential parts = exponential(x, rate);
  return parts.power * parts.mantissa();
}

/// exp(rate * x) - 1, which keeps its precision near zero. The product must not be positive.
HWY_INLINE Vector exp_minus_one(Vector x, float rate) {
  const Exponential parts = exponential(x, rate);
  return hn::MulAdd(parts.power * parts.fraction, parts.slope, parts.power - splat(1));
}

/// factor * sigmoid(rate * x).
HWY_INLINE Vector gate(Vector factor, Vector x, float rate) {
  const Exponential parts = exponential(x, -rate);
  return factor / hn::MulAdd(parts.power, parts.mantissa(), splat(1));
}

HWY_INLINE Vector tanh(Vector x) {
  const Vector below_one = exp_minus_one(hn::Abs(x), -2);
  return hn::CopySign(below_one / (below_one + splat(2)), x);
}

/// atanh(erf(x)) / x, given x squared. Beyond x = 4, where erf is 1, it stays constant.
HWY_INLINE Vector erf_stretch(Vector square) {
  constexpr float kMinimaxFit[] = {1.12837927F,   0.102769056F,    -1.91830678e-4F, -6.19784757e-4F,
                                   8.7637361e-5F, -5.66848064e-6F, 1.41852488e-7F};
  return polynomial(at_most(splat(16), square), kMinimaxFit);
}

}  // namespace strop::cpu::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
