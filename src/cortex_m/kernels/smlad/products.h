#pragma once

#include <cstdint>
#include <span>

#include "cortex_m/c/assembly.h"
#include "cortex_m/kernels/word_stream.h"

namespace strop::cortex_m {

/// The inner loop of a convolution: two filters times up to three pixels. A step takes two taps:
/// a word of halfwords per pixel from r0, and one word of both filters' weights from r1.
///
/// Each half of that word is `256 * second + first`. Multiplying by it as it is sums both filters
/// at once, and taking away the first's own sum leaves 256 times the second's. That saves one of
/// the two instructions that would widen the weights.
struct Products {
  std::int64_t pixels = 1;
  std::int64_t steps = 0;
  std::int64_t most_unrolled_steps = 0;
  bool sums_both = true;  ///< False where that would overflow.

  /// For one pixel and an even number of steps: r0 points at plain bytes, which need no scratch.
  bool widens_inputs = false;

  /// How far r0 moves.
  std::int64_t input_bytes() const { return (widens_inputs ? 2 : 4) * pixels * steps; }

  /// After `emit`, with r2 to r7 free.
  Registers first_sums() const;
  Registers second_sums() const;

  /// `end_slot` is the stack offset of where r0 ends up.
  void emit(Assembly& code, int end_slot) const;

  std::int64_t cycles() const;

  /// Adds one tap of both filters.
  void pack(WordStream& stream, std::int64_t first, std::int64_t second) const;
};

}  // namespace strop::cortex_m
