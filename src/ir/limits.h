#pragma once

#include <cstddef>
#include <cstdint>

namespace strop::limits {

constexpr size_t kMaxRank = 8;
constexpr std::int64_t kMaxTensorBytes = std::int64_t{1} << 29;
constexpr size_t kMaxNodes = 200'000;

/// Strides, dilations, window sizes and paddings: small enough that their products fit 64 bits.
constexpr std::int64_t kMaxWindowValue = 1 << 24;

}  // namespace strop::limits
