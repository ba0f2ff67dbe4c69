#pragma once

#include <cstdint>

namespace strop::cpu::native {

/// Instructions beyond those that the vector loops are compiled for. A routine that uses some says
/// so, and is chosen only on a CPU that has them.
enum Feature : std::uint8_t {
  /// Adds four products of bytes to each lane: VNNI, AVX-VNNI, or Arm's dot product.
  kByteProducts = 1U << 0U,
  kByteMatrices = 1U << 1U,  ///< Arm's i8mm.
  kByteTiles = 1U << 2U,     ///< AMX for int8.
  kBytePermutes = 1U << 3U,  ///< AVX-512 VBMI.
  kBfloat16Pairs = 1U << 4U,
  kQuickBfloat16 = 1U << 5U,  ///< Those pairs take no longer than a float32 product, as on Zen.
  kBfloat16Tiles = 1U << 6U,  ///< AMX for bfloat16.
};

using Features = unsigned;

constexpr bool has_all(Features present, Features needed) { return (present & needed) == needed; }

}  // namespace strop::cpu::native
