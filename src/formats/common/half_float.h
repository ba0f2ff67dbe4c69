#pragma once

#include <bit>
#include <cstdint>
#include <limits>

namespace strop::formats {

/// IEEE binary16: a sign, 5 bits of exponent and 10 of fraction.
inline float from_float16(std::uint16_t bits) {
  const std::uint32_t exponent = (bits >> 10) & 0x1F;
  const std::uint32_t fraction = bits & 0x3FF;
  constexpr std::uint32_t kBiasDifference = 127 - 15;
  auto magnitude = std::bit_cast<float>((exponent + kBiasDifference) << 23 | fraction << 13);
  if (exponent == 0) magnitude = static_cast<float>(fraction) * 0x1p-24F;
  if (exponent == 0x1F) {
    magnitude = fraction == 0 ? std::numeric_limits<float>::infinity()
                              : std::numeric_limits<float>::quiet_NaN();
  }
  return (bits & 0x8000) != 0 ? -magnitude : magnitude;
}

inline float from_bfloat16(std::uint16_t bits) {
  return std::bit_cast<float>(std::uint32_t{bits} << 16);
}

}  // namespace strop::formats
