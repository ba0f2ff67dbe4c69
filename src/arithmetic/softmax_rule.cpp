#include "arithmetic/softmax_rule.h"

#include <bit>
#include <cmath>

#include "arithmetic/fixed_point_functions.h"
#include "ir/ops/normalization.h"
#include "support/error.h"

namespace strop::arithmetic {
namespace {

using ByDistance = std::array<std::int32_t, 256>;

constexpr std::int32_t kOneInQ5 = 1 << 26;

ByDistance exponents_of(const Node& node) {
  const double beta = node.as<Softmax>().beta;
  require(beta >= 0, "its beta is {:g}; a quantized softmax needs one from 0 up", beta);
  const double factor = beta * node.input(0).quantization().scale() * kOneInQ5;
  const Multiplier to_q5 = split_multiplier(std::min<double>(factor, INT32_MAX - 1));
  const std::int32_t radius = (31 * kOneInQ5) >> to_q5.left_shift();

  ByDistance exponents{};
  for (int distance = 0; distance <= UINT8_MAX; ++distance) {
    exponents[distance] = distance <= radius ? requantize(-distance, to_q5) : INT32_MIN;
  }
  return exponents;
}

ByDistance exponentials_of(ByDistance exponents) {
  for (std::int32_t& entry : exponents) entry = entry == INT32_MIN ? 0 : fixed_exp(entry, 5);
  return exponents;
}

}  // namespace

SoftmaxDivisor softmax_divisor(std::int64_t sum) {
  const int bits = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(sum)));
  const std::int64_t half_mantissa = bits <= 31 ? sum << (31 - bits) : sum >> (bits - 31);
  return {fixed_reciprocal(wrap32(half_mantissa)), bits - (32 - kSoftmaxSumBits)};
}

SoftmaxRule softmax_rule(const Node& node) {
  SoftmaxRule rule = {.exponentials = exponentials_of(exponents_of(node)),
                      .stage = output_stage(node.output().type())};
  const int bits = bits_of(node.output().dtype());
  if (const double scale = node.output().quantization().scale(); scale == std::ldexp(1.0, -bits)) {
    rule.bits = bits;
  } else {
    rule.rescale = split_multiplier(std::ldexp(1 / scale, -SoftmaxRule::kFineBits));
  }
  return rule;
}

LogSoftmaxRule log_softmax_rule(const Node& node) {
  const ByDistance exponents = exponents_of(node);
  LogSoftmaxRule rule = {exponentials_of(exponents), exponents, std::nullopt,
                         output_stage(node.output().type())};
  if (const double scale = node.output().quantization().scale(); scale != 1.0 / 16) {
    rule.rescale = split_multiplier(1 / scale / kOneInQ5);
  }
  return rule;
}

}  // namespace strop::arithmetic
