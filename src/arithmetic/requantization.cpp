#include "arithmetic/requantization.h"

#include <algorithm>
#include <bit>

#include "ir/ops/binary.h"
#include "ir/ops/reduce.h"

namespace strop::arithmetic {
namespace {

double scale_in_double(const Value& value) { return value.quantization().scale(); }

// A tensor that calibration only ever saw at zero has a scale such as 1e-9 or 1e-35, and a sum
// times such a factor overflows. `saturating` stands in for any larger one, since it takes the same
// sums to the ends of an 8-bit range.
Multiplier output_multiplier(const Node& node, double step_of_sum, double saturating = UINT8_MAX) {
  const double factor = step_of_sum / scale_in_double(node.output());
  const bool is_8_bit = bits_of(node.output().dtype()) == 8;
  return split_multiplier(is_8_bit ? std::clamp(factor, -saturating, saturating) : factor);
}

}  // namespace

std::vector<Multiplier> layer_multipliers(const Node& node) {
  const Quantization& weights = node.input(1).quantization();
  std::vector<Multiplier> multipliers(node.output().shape().back());
  for (std::int64_t channel = 0; channel < std::ssize(multipliers); ++channel) {
    multipliers[channel] =
        output_multiplier(node, scale_in_double(node.input(0)) * weights.scale(channel));
  }
  return multipliers;
}

bool has_wide_sums(const Node& node) {
  const Value* bias = node.optional_input(2);
  return node.input(0).dtype() == DType::Int16 &&
         (bias == nullptr || bias->dtype() == DType::Int64);
}

AddParameters add_parameters(const Node& node) {
  const bool squares = node.as<Binary>().kind == Binary::Kind::SquaredDifference;
  const bool is_16_bit = node.output().dtype() == DType::Int16;
  const int left_shift = squares ? (is_16_bit ? 0 : 7) : (is_16_bit ? 15 : 20);

  const double lhs = scale_in_double(node.input(0));
  const double rhs = scale_in_double(node.input(1));
  const double common = 2 * std::max(lhs, rhs);
  const double fine = common / (1 << left_shift);
  // Sums in such fine steps leave no room for a larger factor, and need none.
  constexpr double kSaturatingFineSums = 1;
  return {left_shift, split_multiplier(lhs / common), split_multiplier(rhs / common),
          output_multiplier(node, squares ? fine * fine : fine, kSaturatingFineSums)};
}

bool adds_stored_steps(const Node& node) {
  const Binary::Kind kind = node.as<Binary>().kind;
  const float scale = node.output().quantization().scale();
  return (kind == Binary::Kind::Add || kind == Binary::Kind::Sub) &&
         node.input(0).quantization().scale() == scale &&
         node.input(1).quantization().scale() == scale;
}

Multiplier product_multiplier(const Node& node) {
  return output_multiplier(node, scale_in_double(node.input(0)) * scale_in_double(node.input(1)));
}

Multiplier rescale_multiplier(const Node& node, double slope) {
  return output_multiplier(node, scale_in_double(node.input(0)) * slope);
}

Multiplier reduce_multiplier(const Node& node) {
  const auto& reduce = node.as<Reduce>();
  const std::int64_t count = element_count(permute(node.input(0).shape(), reduce.axes));
  if (reduce.kind != Reduce::Kind::Mean || count == 0) return rescale_multiplier(node);

  const Multiplier rescale = output_multiplier(node, scale_in_double(node.input(0)),
                                               UINT8_MAX * static_cast<double>(count));
  const int count_bits = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(count)));
  const int shift = std::min(count_bits - 1, 31 + rescale.exponent);
  return {wrap32((std::int64_t{rescale.mantissa} << shift) / count), rescale.exponent - shift};
}

}  // namespace strop::arithmetic
