#include "arithmetic/front_end_rules.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "arithmetic/fixed_point.h"

namespace strop::arithmetic {
namespace {

int width_in_bits(std::uint32_t x) { return static_cast<int>(std::bit_width(x)); }

/// The `bits` bits that follow the leading one of `x`.
std::int32_t fraction_after_leading_one(std::uint32_t x, int bits) {
  return wrap32((std::int64_t{x} << bits >> (width_in_bits(x) - 1)) - (1 << bits));
}

// The table has the gains of 0, 1 and 2, and then a parabola for each power of two.
std::int16_t gain_for_noise(std::uint32_t noise, const std::int16_t* gains) {
  if (noise <= 2) return gains[noise];
  const std::int16_t* parabola = &gains[4 * width_in_bits(noise) - 6];
  const std::int64_t x = fraction_after_leading_one(noise, 10);
  const std::int64_t slope = (parabola[2] * x >> 5) + std::int64_t{parabola[1]} * 32;
  return static_cast<std::int16_t>(parabola[0] + (wrap32(slope * x + (1 << 14)) >> 15));
}

}  // namespace

int headroom_of(std::span<const std::int16_t> samples) {
  std::int16_t loudest = 0;
  for (const std::int16_t x : samples) {
    if (x > loudest) {
      loudest = x;
    } else if (-x > loudest) {
      loudest = static_cast<std::int16_t>(-x);
    }
  }
  return loudest > 0 ? 15 - width_in_bits(loudest) : 0;
}

std::uint32_t fixed_sqrt(std::uint64_t x) {
  std::uint64_t root = 0;
  for (std::uint64_t bit = 1U << 31U; bit != 0; bit /= 2) {
    if ((root + bit) * (root + bit) <= x) root += bit;
  }
  const std::uint64_t largest = x <= UINT32_MAX ? UINT16_MAX : UINT32_MAX;
  return static_cast<std::uint32_t>(std::min(root + (x - root * root > root ? 1 : 0), largest));
}

Denoised subtract_noise(const SpectralSubtraction& op, std::int64_t channel, Denoised before) {
  const auto times = [](std::uint64_t x, std::int32_t share) {
    return x * static_cast<std::uint64_t>(share);
  };
  const SpectralSubtraction::Smoothing& shares = op.smoothing[channel % 2];
  const std::uint32_t fine = before.signal << op.noise_bits;
  const auto noise = static_cast<std::uint32_t>(
      (times(fine, shares.signal) + times(before.noise, shares.noise)) >> op.share_bits);
  const auto least =
      static_cast<std::uint32_t>(times(before.signal, op.least_remaining) >> op.share_bits);
  const std::uint32_t removed = std::min(noise, fine);
  return {std::max((fine - removed) >> op.noise_bits, least), op.clamps_noise ? removed : noise};
}

std::uint32_t normalize_amplitude(const Pcan& op, std::uint32_t signal, std::uint32_t noise,
                                  const std::int16_t* gains) {
  const auto gain = static_cast<std::uint32_t>(gain_for_noise(noise, gains));
  const auto ratio = static_cast<std::uint32_t>(std::uint64_t{signal} * gain >> op.shift);
  // From Q12 to Q6: a quarter of the square below 2, and one less from there on.
  return ratio < 2U << 12U ? ratio * ratio >> 20U : (ratio >> 6U) - 64;
}

const std::vector<std::int16_t>& log2_corrections() {
  static const std::vector<std::int16_t> corrections = [] {
    std::vector<std::int16_t> table;
    for (int knot = 0; knot <= 128; ++knot) {
      const double x = knot / 128.0;
      table.push_back(static_cast<std::int16_t>(std::lround(65536 * (std::log2(1 + x) - x))));
    }
    return table;
  }();
  return corrections;
}

std::int16_t scaled_log(const FixedLog& op, std::uint32_t x) {
  constexpr std::int64_t kLogOfTwo = 45426;  // In Q16, as all that follows.
  x <<= op.shift;
  if (x <= 1) return 0;
  const std::int32_t fraction = fraction_after_leading_one(x, 16);
  const std::int16_t* knots = &log2_corrections()[fraction / 512];
  const std::int32_t correction = knots[0] + ((knots[1] - knots[0]) * (fraction % 512) >> 16);
  const std::int64_t binary = ((width_in_bits(x) - 1) << 16) + fraction + correction;
  const std::int64_t natural = (binary * kLogOfTwo + 32768) >> 16;
  const std::uint32_t scaled = static_cast<std::uint32_t>(natural * op.scale + 32768) >> 16U;
  return static_cast<std::int16_t>(std::min<std::uint32_t>(scaled, INT16_MAX));
}

}  // namespace strop::arithmetic
