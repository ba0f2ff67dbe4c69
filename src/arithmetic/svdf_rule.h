#pragma once

#include "arithmetic/fixed_point.h"
#include "ir/node.h"
#include "ir/ops/svdf.h"

namespace strop::arithmetic {

/// The integer rule of `Svdf`. Its sums wrap at 32 bits. For each filter, and then for each unit:
///   newest = clamp(requantize(sum((x - x_zero) * w), to_memory), memory_range) + memory_zero
///   output = stage(requantize(bias + sum((memory - memory_zero) * w), to_output))
/// TFLite Micro adds the zero point after it clamps, so `newest` can wrap as it is stored.
struct SvdfRule {
  SvdfSizes sizes;
  std::int32_t input_zero_point = 0;
  Multiplier to_memory;
  IntegerRange memory_range = {};
  std::int32_t memory_zero_point = 0;
  Multiplier to_output;
  OutputStage stage;
};

SvdfRule svdf_rule(const Node& node);

}  // namespace strop::arithmetic
