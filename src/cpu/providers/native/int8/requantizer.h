#pragma once

#include <span>
#include <vector>

#include "cpu/providers/native/simd/int8_layer.h"
#include "ir/node.h"

namespace strop::cpu::native {

/// Chooses how the sums of a quantized layer or product are rounded, and writes its panels'
/// constants.
class Requantizer {
 public:
  /// Each sum has `depth` products, and one of `biases`.
  Requantizer(const Node& node, const Activation& bounds, std::int64_t depth,
              std::span<const std::int64_t> biases, int lanes);

  arithmetic::OutputStage stage() const { return stage_; }
  Rounding rounding() const { return rounding_; }

  /// Gives the panel's sum number `word` the multiplier of `channel`, and starts it at `bias`.
  /// A stretch of a wide sum that is not its last may count up to 256 `times`.
  void pack(std::int64_t channel, std::int64_t bias, int word, std::int32_t* constants,
            std::int32_t times = 1) const;

 private:
  std::vector<arithmetic::Multiplier> multipliers_;
  arithmetic::OutputStage stage_;
  Rounding rounding_ = Rounding::Twice;
  int lanes_;
};

}  // namespace strop::cpu::native
