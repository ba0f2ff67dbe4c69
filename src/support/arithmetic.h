#pragma once

#include <cstdint>

namespace strop {

/// Rounds towards minus infinity. `divisor` is positive, here and below.
constexpr std::int64_t floor_div(std::int64_t value, std::int64_t divisor) {
  return value / divisor - (value % divisor < 0 ? 1 : 0);
}

constexpr std::int64_t ceil_div(std::int64_t value, std::int64_t divisor) {
  return -floor_div(-value, divisor);
}

constexpr std::int64_t round_up(std::int64_t value, std::int64_t multiple) {
  return ceil_div(value, multiple) * multiple;
}

/// The length of nearly equal parts of `total`, each at most `wanted` long.
constexpr std::int64_t even_part(std::int64_t total, std::int64_t wanted) {
  return ceil_div(total, ceil_div(total, wanted));
}

}  // namespace strop
