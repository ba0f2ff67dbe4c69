#include "cpu/providers/native/int8/requantizer.h"

#include <algorithm>
#include <cstring>

#include "arithmetic/ranges.h"
#include "arithmetic/requantization.h"

namespace strop::cpu::native {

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
  if (!arithmetic::shows_negative_ties(stage_)) {
    rounding_ = Rounding::Once;
  } else if (std::ranges::all_of(biases, leaves_room)) {
    rounding_ = Rounding::OnceBySign;
  }
}

void Requantizer::pack(std::int64_t channel, std::int64_t bias, int word,
                       std::int32_t* constants) const {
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
  const std::int32_t mantissa =
      rounding_ == Rounding::Wide ? arithmetic::short_mantissa(multiplier) : multiplier.mantissa;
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
  if (rounding_ == Rounding::Twice) {
    at(kPanelLeftShift, lane) = multiplier.left_shift();
    at(kPanelRightShift, lane) = right;
    at(kPanelDroppedBits, lane) = static_cast<std::int32_t>((1U << right) - 1);
    return;
  }
  constexpr std::uint64_t kHalf = 1 << 30;
  const int doubling = rounding_ == Rounding::OnceBySign ? 1 : 0;
  set_nudge((kHalf + (kHalf << right)) << doubling);
  at(kPanelRightShift, lane) = right - 1 + doubling;
}

}  // namespace strop::cpu::native
