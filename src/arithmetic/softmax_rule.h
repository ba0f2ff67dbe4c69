#pragma once

// The integer rules of softmax and log softmax on 8-bit elements.

#include <array>
#include <cstdint>
#include <optional>

#include "arithmetic/fixed_point.h"
#include "ir/node.h"

namespace strop::arithmetic {

/// Softmax of 8-bit elements. For each row:
///   e = exponentials[max - x]
///   divisor = softmax_divisor(sum(rounding_shift(e, kSoftmaxSumBits)))
///   output = rule.probability(e, divisor)
struct SoftmaxDivisor {
  std::int32_t reciprocal = 0;  ///< Of the sum's mantissa, in Q0.
  int exponent = 0;             ///< The sum is its mantissa, from 1 to 2, times 2^exponent.
};

constexpr int kSoftmaxSumBits = 12;

SoftmaxDivisor softmax_divisor(std::int64_t sum);

struct SoftmaxRule {
  /// The bits of a probability that goes on to be rescaled.
  static constexpr int kFineBits = 23;

  std::array<std::int32_t, 256> exponentials{};  ///< In Q0.
  std::optional<Multiplier> rescale;  ///< Unless the output has its usual scale, 1/256 or 1/65536.
  int bits = kFineBits;  ///< The fractional bits of a probability before any `rescale`.
  OutputStage stage;

  std::int32_t probability(std::int32_t exponential, SoftmaxDivisor divisor) const {
    const int shift = 31 + divisor.exponent - bits;
    const std::int32_t steps =
        rounding_shift(high_multiply(exponential, divisor.reciprocal), shift);
    return stage(rescale ? requantize(steps, *rescale) : steps);
  }
};

SoftmaxRule softmax_rule(const Node& node);

/// Log softmax of 8-bit elements. With the sum of `SoftmaxRule`'s exponentials:
///   output = rule.log_probability(max - x, fixed_log(sum))
struct LogSoftmaxRule {
  std::array<std::int32_t, 256> exponentials{};
  std::array<std::int32_t, 256> exponents{};  ///< In Q5, or the lowest number if out of its range.
  std::optional<Multiplier> rescale;          ///< Unless the output has the usual scale, 1/16.
  OutputStage stage;

  std::int32_t log_probability(std::int64_t distance, std::int32_t log_sum) const {
    const std::int32_t fine = saturate32(std::int64_t{exponents[distance]} - log_sum);
    return stage(rescale ? requantize(fine, *rescale) : rounding_shift(fine, 22));
  }
};

LogSoftmaxRule log_softmax_rule(const Node& node);

}  // namespace strop::arithmetic
