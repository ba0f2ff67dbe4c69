#pragma once

// Winograd's inner product, for cores whose adders stand idle beside their multipliers:
//
//   x0 w0 + x1 w1 = (x0 + w1) (x1 + w0) - x0 x1 - w0 w1
//
// The last two terms are summed once for each row and each column. Two of every three products are
// paired in this way, which gives adders and multipliers equal work.
//
// Adding an input to a weight is accurate only if they are about as large. So each step of the
// depth is scaled until its weights are as large as the others', and then each row and each column
// to a length near 1. All scales are powers of two, and so exact. Their signs are scattered, so
// that the terms which cancel do not pile up where all inputs are positive.
//
// A column that picks a few inputs, such as a filter bank's, would be disturbed by the large ones
// that it ignores. A panel with such a column is marked, and multiplied without pairing.

#include <cstdint>

namespace strop::cpu::native {

/// The depth goes in blocks of three runs: the first two are paired, and the third is not. Neither
/// is what follows the last whole block. A panel has a step of each run in turn.
constexpr int kPairedRun = 16;
constexpr int kPairedBlock = 3 * kPairedRun;

/// The words behind the steps of a converted row, and the rows behind those of a panel.
enum PairedTrailer : std::uint8_t {
  kPairedCorrection,   ///< Minus the sum of its pairs' products.
  kPairedLength,       ///< What undoes its scale.
  kPairedIsSelective,  ///< In the first column of a panel: not zero if it must not be paired.
  kPairedTrailerWords,
};

}  // namespace strop::cpu::native
