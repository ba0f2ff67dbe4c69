#include "reference/softmax_rule.h"

#include <bit>
#include <cmath>

#include "ir/ops/normalization.h"
#include "reference/fixed_point_functions.h"
#include "support/error.h"

namespace strop::reference {

SoftmaxDivisor softmax_divisor(std::int64_t sum) {
  const int bits = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(sum)));
  const std::int64_t half_mantissa = bits <= 31 ? sum << (31 - bits) : sum >> (bits - 31);
  return {fixed_reciprocal(wrap32(half_mantissa)), bits - (32 - kSoftmaxSumBits)};
}

SoftmaxRule softmax_rule(const Node& node) {
  constexpr int kIntegerBits = 5;
  constexpr std::int32_t kOneInQ5 = 1 << 26;
  const double beta = node.as<Softmax>().beta;
  require(beta >= 0, "its beta is {:g}; a quantized softmax needs one from 0 up", beta);
  const double factor = beta * node.input(0).quantization().scale() * kOneInQ5;
  const Multiplier to_q5 = split_multiplier(std::min<double>(factor, INT32_MAX - 1));
  const std::int32_t radius = (31 * kOneInQ5) >> to_q5.left_shift();

  SoftmaxRule rule = {.stage = output_stage(node.output().type())};
  for (int distance = 0; distance <= std::min(radius, UINT8_MAX); ++distance) {
    rule.exponentials[distance] = fixed_exp(requantize(-distance, to_q5), kIntegerBits);
  }
  if (const double scale = node.output().quantization().scale(); scale != 1.0 / 256) {
    rule.rescale = split_multiplier(std::ldexp(1 / scale, -SoftmaxRule::kFineBits));
  }
  return rule;
}

}  // namespace strop::reference
