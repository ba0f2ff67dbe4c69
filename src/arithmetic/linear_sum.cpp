#include "arithmetic/linear_sum.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <vector>

#include "arithmetic/requantization.h"
#include "ir/ops/binary.h"

namespace strop::arithmetic {
namespace {

constexpr int kByteValues = 256;

struct Outcome {
  std::int8_t a;
  std::int8_t b;
  std::int8_t result;
};

// The pairs at which the result changes along b, and the ends: a line that fits these fits all.
std::vector<Outcome> critical_outcomes(const Node& node, const OutputStage& stage) {
  const AddParameters rule = add_parameters(node);
  const auto fine = [&](size_t input, int byte) {
    const std::int32_t centered = byte - node.input(input).quantization().zero_point();
    return requantize(centered << rule.left_shift, input == 0 ? rule.lhs : rule.rhs);
  };
  const int sign = node.as<Binary>().kind == Binary::Kind::Sub ? -1 : 1;
  std::array<std::int32_t, kByteValues> fine_b{};
  for (int index = 0; index < kByteValues; ++index)
    fine_b[index] = sign * fine(1, INT8_MIN + index);

  std::vector<Outcome> outcomes;
  for (int a = INT8_MIN; a <= INT8_MAX; ++a) {
    std::array<std::int8_t, kByteValues> row{};
    std::ranges::transform(fine_b, row.begin(), [&, fine_a = fine(0, a)](std::int32_t b) {
      return static_cast<std::int8_t>(stage(requantize(fine_a + b, rule.result)));
    });
    for (int index = 0; index < kByteValues; ++index) {
      const bool is_end = index == 0 || index == kByteValues - 1;
      if (is_end || row[index] != row[index - 1] || row[index] != row[index + 1]) {
        outcomes.push_back(
            {static_cast<std::int8_t>(a), static_cast<std::int8_t>(INT8_MIN + index), row[index]});
      }
    }
  }
  return outcomes;
}

// Each outcome narrows the offsets that are still possible.
std::optional<std::int32_t> find_offset(const LinearSum& sum, std::span<const Outcome> outcomes) {
  const std::int64_t reach =
      -INT8_MIN * (std::abs(std::int64_t{sum.lhs}) + std::abs(std::int64_t{sum.rhs}));
  const std::int64_t step = std::int64_t{1} << sum.shift;
  std::int64_t least = INT32_MIN + reach;
  std::int64_t most = INT32_MAX - reach;
  for (const auto [a, b, result] : outcomes) {
    const std::int64_t floor =
        result * step - std::int64_t{a} * sum.lhs - std::int64_t{b} * sum.rhs;
    if (result > sum.min) least = std::max(least, floor);
    if (result < sum.max) most = std::min(most, floor + step - 1);
    if (least > most) return std::nullopt;
  }
  return static_cast<std::int32_t>(least);
}

}  // namespace

std::optional<LinearSum> fit_linear_sum(const Node& node) {
  constexpr int kFinestShift = 24;
  constexpr int kCoarsestShift = 16;
  constexpr double kLargestFactor = 1 << 23;
  const auto& binary = node.as<Binary>();
  const OutputStage stage = output_stage(node.output().type(), binary.activation);
  const std::vector<Outcome> outcomes = critical_outcomes(node, stage);
  const double output_scale = node.output().quantization().scale();
  const double sign = binary.kind == Binary::Kind::Sub ? -1 : 1;

  for (int shift = kFinestShift; shift >= kCoarsestShift; --shift) {
    const double lhs = std::ldexp(node.input(0).quantization().scale() / output_scale, shift);
    const double rhs =
        std::ldexp(sign * node.input(1).quantization().scale() / output_scale, shift);
    if (std::max(lhs, std::abs(rhs)) > kLargestFactor) continue;
    for (const int lhs_nudge : {0, -1, 1}) {
      for (const int rhs_nudge : {0, -1, 1}) {
        LinearSum sum = {.lhs = static_cast<std::int32_t>(std::lround(lhs)) + lhs_nudge,
                         .rhs = static_cast<std::int32_t>(std::lround(rhs)) + rhs_nudge,
                         .shift = shift,
                         .min = stage.min,
                         .max = stage.max};
        if (const auto offset = find_offset(sum, outcomes)) {
          sum.offset = *offset;
          return sum;
        }
      }
    }
  }
  return std::nullopt;
}

}  // namespace strop::arithmetic
