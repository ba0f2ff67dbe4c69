#include "cpu/providers/native/int8/requantizer.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "arithmetic/ranges.h"
#include "arithmetic/requantization.h"

namespace strop::cpu::native {
namespace {

// A number whose product with `mantissa` has the lower 32 bits of `nudge`, which are 2^30 or -2^30.
// An odd number times 2^30 has one or the other.
std::int64_t lift_for(std::int64_t nudge, std::int32_t mantissa) {
  if (mantissa == 0) return 0;
  const std::int64_t lift = (1 << 30) >> std::countr_zero(static_cast<std::uint32_t>(mantissa));
  return arithmetic::wrap32(lift * mantissa - nudge) == 0 ? lift : -lift;
}

}  // namespace

Requantizer::Requantizer(const Node& node, const Activation& bounds, std::int64_t depth,
                         std::span<const std::int64_t> biases, int lanes)
    : multipliers_(arithmetic::layer_multipliers(node)),
      stage_(arithmetic::output_stage(node.output().type(), bounds)),
      lanes_(lanes) {
  if (arithmetic::has_wide_sums(node)) rounding_ = Rounding::Wide;
  if (rounding_ == Rounding::Wide || !arithmetic::all_shift_right(multipliers_)) return;
  const IntegerRange inputs = range_of(node.input(0).dtype());
  const std::int64_t reach = depth * (inputs.max - inputs.min) * UINT8_MAX;
  const auto leaves_room = [&](std::int64_t bias) {
    return arithmetic::fits_bits({-reach, reach}, bias, 30);
  };
  if (std::ranges::all_of(biases, leaves_room)) {
    rounding_ = arithmetic::shows_negative_ties(stage_) ? Rounding::OnceBySign : Rounding::Once;
  }
}

void Requantizer::pack(std::int64_t channel, std::int64_t bias, int word, std::int32_t* constants,
                       std::int32_t times) const {
  const auto at = [&](PanelConstant which, int lane) -> std::int32_t& {
    return constants[(word / lanes_ * kPanelConstants + which) * lanes_ + lane];
  };
  const arithmetic::Multiplier multiplier = multipliers_[channel];
  const int lane = word % lanes_;
  const bool is_odd = lane % 2 != 0;
  const auto set_nudge = [&](std::uint64_t nudge) {
    std::memcpy(is_odd ? &at(kPanelOddNudge, lane - 1) : &at(kPanelEvenNudge, lane), &nudge,
                sizeof(nudge));
  };
  const std::int32_t mantissa = rounding_ == Rounding::Wide
                                    ? times * arithmetic::short_mantissa(multiplier)
                                    : multiplier.mantissa;
  at(kPanelMantissa, lane) = mantissa;
  if (is_odd) at(kPanelOddMantissa, lane - 1) = mantissa;
  if (rounding_ == Rounding::Wide) {
    const int shift = 15 - multiplier.exponent;
    at(kPanelRightShift, lane) = shift;
    return set_nudge(static_cast<std::uint64_t>(bias) * mantissa +
                     (std::uint64_t{1} << (shift - 1)));
  }
  at(kPanelBias, lane) = arithmetic::wrap32(bias);

  // A multiplier of zero has no shift of its own, and any gives zero.
  const int right = multiplier.mantissa == 0 ? 1 : multiplier.right_shift();
  if (rounding_ == Rounding::Twice || kHasRoundingInstructions) {
    at(kPanelLeftShift, lane) = multiplier.left_shift();
    at(kPanelRightShift, lane) = right;
    at(kPanelDroppedBits, lane) = static_cast<std::int32_t>((1U << right) - 1);
    return;
  }
  constexpr std::int64_t kHalf = 1 << 30;
  const std::int64_t nudge = kHalf + (kHalf << right);
  if (rounding_ == Rounding::OnceBySign) {
    at(kPanelRightShift, lane) = right;
    return set_nudge(2 * static_cast<std::uint64_t>(nudge));
  }
  const std::int64_t lift = lift_for(nudge, mantissa);
  at(kPanelBias, lane) = arithmetic::wrap32(bias + lift);
  at(kPanelNudge, lane) = arithmetic::wrap32((nudge - lift * mantissa) >> 32);
  at(kPanelRightShift, lane) = right - 1;
}

}  // namespace strop::cpu::native
