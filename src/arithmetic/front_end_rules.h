#pragma once

// The arithmetic of the stages in ir/ops/front_end.h, bit for bit as TFLite Micro has it. That
// includes where it wraps.

#include <cstdint>
#include <span>
#include <vector>

#include "ir/ops/front_end.h"

namespace strop::arithmetic {

/// The shift of `AutoScale`. The magnitude of -32768 wraps, which hides it and all before it.
int headroom_of(std::span<const std::int16_t> samples);

/// The nearest integer, as far as it fits half the bits of the narrowest word that holds `x`.
std::uint32_t fixed_sqrt(std::uint64_t x);

struct Denoised {
  std::uint32_t signal = 0;
  std::uint32_t noise = 0;
};
Denoised subtract_noise(const SpectralSubtraction& op, std::int64_t channel, Denoised before);

std::uint32_t normalize_amplitude(const Pcan& op, std::uint32_t signal, std::uint32_t noise,
                                  const std::int16_t* gains);

/// In Q16, how far log2(1 + x) lies above x, at 129 points from 0 to 1.
const std::vector<std::int16_t>& log2_corrections();

std::int16_t scaled_log(const FixedLog& op, std::uint32_t x);

}  // namespace strop::arithmetic
