#pragma once

// What the tests of a forest compare, once they are instructions. They compare the bits of floats:
// as signed integers for a threshold from zero up, and as unsigned ones, the other way round, for
// a negative one.

#include <cstdint>
#include <optional>
#include <vector>

#include "ir/ops/trees.h"

namespace strop::mcu::arm::dsp {

constexpr size_t kOperandsInRegisters = 6;

/// Thresholds with few digits, as counts and raw sensor readings give them, fit an instruction once
/// both sides are brought to `((bits + rounding) >> shift) - base`.
struct ThresholdGrid {
  int shift = 0;
  std::int32_t rounding = 0;
  std::int32_t base = 0;

  /// From 0 to 255, if `threshold` is on the grid.
  std::optional<std::int32_t> byte_of(float threshold) const;
};

/// A feature in the form that some tests need.
struct TreeOperand {
  std::int32_t feature = 0;
  bool nan_is_low = false;
  bool is_on_grid = false;
  int tests = 0;
  double visits = 0;

  /// If any, its thresholds in ascending order, at most 255. The operand is then the number of
  /// those that the feature is above, which a search finds once for all trees.
  std::vector<float> ranks;

  /// If given, its thresholds are from 1 to 65,536 steps of 2 to the minus this, as with 16-bit
  /// readings. The operand is then the number of such steps that lie below the feature.
  std::optional<int> fraction_bits;
};

struct TreeOperands {
  explicit TreeOperands(const Forest& forest);

  ThresholdGrid grid;
  std::vector<TreeOperand> operands;  ///< The most visited first.
  std::vector<size_t> by_branch;
};

/// What the feature's bits are compared with.
std::int32_t threshold_bits(float threshold);

}  // namespace strop::mcu::arm::dsp
