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
  if (!arithmetic::all_shift_right(multipliers_)) return;
  const std::int64_t reach = depth * UINT8_MAX * UINT8_MAX;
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
  at(kPanelBias, lane) = arithmetic::wrap32(bias);
  at(kPanelMantissa, lane) = multiplier.mantissa;
  if (is_odd) at(kPanelOddMantissa, lane - 1) = multiplier.mantissa;

  // A multiplier of zero has no shift of its own, and any gives zero.
  const int right = multiplier.mantissa == 0 ? 1 : multiplier.right_shift();
  if (rounding_ == Rounding::Twice) {
    at(kPanelLeftShift, lane) = multiplier.left_shift();
    at(kPanelRightShift, lane) = right;
    at(kPanelDroppedBits, lane) = static_cast<std::int32_t>((1U << right) - 1);
    return;
  }
  constexpr std::int64_t kHalf = 1 << 30;
  const int doubling = rounding_ == Rounding::OnceBySign ? 1 : 0;
  const std::int64_t nudge = (kHalf + (kHalf << right)) << doubling;
  std::memcpy(is_odd ? &at(kPanelOddNudge, lane - 1) : &at(kPanelEvenNudge, lane), &nudge,
              sizeof(nudge));
  at(kPanelRightShift, lane) = right - 1 + doubling;
}

}  // namespace strop::cpu::native
