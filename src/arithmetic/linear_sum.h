#pragma once

// An int8 `Add` or `Sub` with one rounding in place of its rule's three.

#include <cstdint>
#include <optional>

namespace strop {
class Node;
}

namespace strop::arithmetic {

/// `clamp((a * lhs + b * rhs + offset) >> shift, min, max)` on the stored bytes, in 32 bits.
struct LinearSum {
  std::int32_t lhs = 0;
  std::int32_t rhs = 0;
  std::int32_t offset = 0;
  int shift = 0;
  std::int32_t min = 0;
  std::int32_t max = 0;
};

/// Looks for a `LinearSum` that gives the reference's result on every pair of bytes. Most layers
/// have one.
std::optional<LinearSum> fit_linear_sum(const Node& node);

}  // namespace strop::arithmetic
