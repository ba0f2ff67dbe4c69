#include "arithmetic/fixed_fft.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace strop::arithmetic {

FixedFftPlan fixed_fft_plan(const FixedFft& op, DType dtype) {
  const std::int64_t points = op.length / 2;
  FixedFftPlan plan = {.points = points, .fraction_bits = bits_of(dtype) - 1};

  // From the last pass to the first.
  std::int64_t span = points;
  for (const std::int64_t radix : {4, 2, 3, 5}) {
    for (; span % radix == 0; span /= radix) {
      plan.passes.push_back({radix, span / radix, points / span});
    }
  }
  for (std::int64_t point = 0; point < points; ++point) {
    std::int64_t& place = plan.places.emplace_back();
    for (const auto& pass : plan.passes) place += point / pass.blocks % pass.radix * pass.span;
  }
  std::ranges::reverse(plan.passes);

  // A cosine of one half lies on a tie, so the last bit of each angle counts.
  const auto one = static_cast<double>(plan.reciprocal(1));
  const auto turned_by = [&](double forward_angle) {
    const double angle = op.is_inverse ? -forward_angle : forward_angle;
    return FixedComplex{static_cast<std::int64_t>(std::floor(0.5 + one * std::cos(angle))),
                        static_cast<std::int64_t>(std::floor(0.5 + one * std::sin(angle)))};
  };
  const auto count = static_cast<double>(points);
  for (std::int64_t k = 0; k < points; ++k) {
    plan.twiddles.push_back(turned_by(-2 * std::numbers::pi * static_cast<double>(k) / count));
  }
  for (std::int64_t k = 1; k <= points / 2; ++k) {
    plan.untangling.push_back(
        turned_by(-std::numbers::pi * (static_cast<double>(k) / count + 0.5)));
  }
  return plan;
}

}  // namespace strop::arithmetic
