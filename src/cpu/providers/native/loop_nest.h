#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "ir/shape.h"

namespace strop::cpu::native {

/// One loop over two tensors at once.
struct Loop {
  std::int64_t size = 1;
  std::array<std::int64_t, 2> strides = {};
};

/// Loops, outermost first, with no more of them than the strides call for.
class LoopNest {
 public:
  LoopNest(const Shape& shape, const Shape& first_strides, const Shape& second_strides);

  /// These remove a loop for the caller to run. If there is none, it has one round.
  Loop take_innermost();
  Loop take_with_unit_stride(int tensor);

  /// Of the loops that remain.
  std::int64_t rounds() const;
  std::array<std::int64_t, 2> offsets(std::int64_t round) const;

 private:
  std::vector<Loop> loops_;
};

/// The strides at which a dense tensor of `shape` is read when it is broadcast to `full`.
Shape broadcast_strides(const Shape& shape, const Shape& full);

}  // namespace strop::cpu::native
