#pragma once

// A layer with int8 weights runs tile by tile. The input that a tile reads is first brought into a
// patch, with its padding and in the form that a micro-kernel takes: by a copy, or by the layer
// before. Then every panel of weights passes over it.

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "arithmetic/fixed_point.h"
#include "cpu/providers/native/simd/features.h"

namespace strop::cpu::native {

/// How a patch holds the input. Weights have the same width.
enum class Factors : std::uint8_t {
  Shorts,  ///< Only these hold an int16 input, or weights less a zero point.
  SignedBytes,
  UnsignedBytes,  ///< As stored, plus 128.
};

constexpr int element_bytes(Factors factors) { return factors == Factors::Shorts ? 2 : 1; }
constexpr int byte_offset(Factors factors) { return factors == Factors::UnsignedBytes ? 128 : 0; }

/// What a step multiplies, and how its weights lie. A word is 32 bits of one channel's weights.
enum class Packing {
  ByWord,  ///< Neighbouring elements, the same for all channels. Each channel's first word, and so
           ///< on.
  ByChannel,  ///< The same elements, with all of a channel's words together.
  Depthwise,  ///< The channel's own element from each of several taps, in one word.

  /// As `Depthwise`, with a word for each row of a window that is 3 high and at most 3 wide.
  DepthwiseRows,

  /// As `ByWord`, but the sum of each half of a word fits 16 bits whatever the input is, as x86
  /// without VNNI needs. Where the weights are too large, a step is taken twice, with some each
  /// time.
  Bounded,
};

struct Int8TileCall;

/// One way to multiply: a row of the table in int8_layer.cpp.
struct Int8Microkernel {
  std::string_view name;
  Features needs;
  Factors factors;
  Packing packing;
  int step_products;  ///< What one step adds to each sum.
  int pixels;         ///< Tiles run fastest on a multiple of this many.
  int vectors;        ///< Of sums, in the widest panel: 2 or 4.
  double work;        ///< For each product, in the unit of `Work::multiply_adds`.
  void (*run)(const Int8TileCall&);
  int fewest_pixels = 1;  ///< Fewer take as long.
  int rows = 1;           ///< Tiles should have at least this many.

  constexpr bool is_depthwise() const {
    return packing == Packing::Depthwise || packing == Packing::DepthwiseRows;
  }
};

/// How far past its end a patch may be written and read, besides windows that belong to no pixel.
constexpr std::int64_t kPatchSlackBytes = 128;

/// One axis of a patch: padding, the input's own part, and padding again.
struct PatchAxis {
  std::int64_t before = 0;
  std::int64_t inside = 0;
  std::int64_t after = 0;
};

struct PatchCall {
  Factors factors;
  std::int32_t offset;      ///< Added to each element.
  std::int32_t zero_point;  ///< The stored value of the padding.
  int input_bytes;          ///< Of an element. Strides and columns count elements.
  std::int64_t input_stride;
  std::int64_t patch_stride;
  const std::byte* input;
  std::byte* patch;
  PatchAxis rows;
  PatchAxis columns;
};

/// Ways to get the results of `arithmetic::requantize`, which rounds twice. Where all multipliers
/// shift right and the sums fit 30 bits, one nudge does for both roundings, but for a tie below
/// zero. Arm has an instruction for each rounding, and takes the constants of `Twice` for the first
/// two.
enum class Rounding : std::uint8_t {
  /// `((sum * mantissa >> 32) + nudge) >> right_shift`, where all results below zero are clamped
  /// away. The lower half of the nudge comes from the bias, through the product.
  Once,
  /// `((2 * sum * mantissa + nudge >> 32) - (sum < 0)) >> right_shift`.
  OnceBySign,
  Twice,
  /// `arithmetic::requantize_wide` instead: `(sum * mantissa + nudge) >> right_shift` in 64 bits,
  /// with the bias in the nudge.
  Wide,
};

/// So many pairs of products fit 32 bits. A longer wide sum is taken in stretches.
constexpr std::int64_t kMostWideSteps = 127;

#ifdef __aarch64__
constexpr bool kHasRoundingInstructions = true;
#else
constexpr bool kHasRoundingInstructions = false;
#endif

/// What a panel holds for each of its vectors of sums, a vector of each.
enum PanelConstant : std::uint8_t {
  kPanelBias,
  kPanelMantissa,
  kPanelOddMantissa,
  kPanelRightShift,
  kPanelEvenNudge,  ///< This and the next are for `OnceBySign` and `Wide`. They have 64-bit lanes.
  kPanelOddNudge,
  kPanelConstants,
  kPanelNudge = kPanelEvenNudge,      ///< For `Once`.
  kPanelLeftShift = kPanelEvenNudge,  ///< This and the next are for `Twice`.
  kPanelDroppedBits = kPanelOddNudge,
};

/// Neighbouring output channels, in one, two or four vectors of sums.
struct Int8Panel {
  /// Bytes from the window's start; one for each tap if depthwise.
  std::span<const std::int32_t> steps;
  const void* weights;
  const std::int32_t* constants;
  std::int32_t input;  ///< Bytes from the start of a pixel, as is `output`.
  std::int32_t output;
  std::int32_t channels;
  std::int32_t vectors;

  /// Whether the panels before and after it in the call hold other stretches of the same wide sums.
  bool continues = false;
  bool is_continued = false;
};

/// Vectors share out the channels four by four, since that is how 128-bit blocks interleave and
/// narrow.
constexpr int channel_in_panel(int vectors, int vector, int lane) {
  return lane / 4 * 4 * vectors + vector * 4 + lane % 4;
}

/// The vectors of the widest panel, up to `widest`, that `channels` leave no vector of empty.
constexpr int panel_vectors(std::int64_t channels, int widest, int lanes) {
  while (std::int64_t{widest - 1} * lanes >= channels) widest /= 2;
  return widest;
}

/// Where an output pixel's window starts in the patch, and where the pixel goes, in bytes.
struct TilePixel {
  std::int32_t input;
  std::int32_t output;
};

struct Int8TileCall {
  Rounding rounding;
  arithmetic::OutputStage stage;
  Factors results;  ///< As the output tensor holds them, or the next layer's patch.

  std::span<const Int8Panel> panels;
  std::span<const TilePixel> pixels;  ///< Row by row.
  std::int64_t window_step;           ///< Bytes from a window to the next one in its row.
  std::int64_t row_pixels;            ///< In each row, or more if there is only one.
  std::int64_t row_stride;            ///< Rows of the patch from a window to the one below it.
  const std::byte* patch;
  std::byte* output;
  std::int64_t* totals;  ///< For a panel's wide sums of all pixels, from one stretch to the next.
};

/// Requantizes and stores the sums of `pixels`, which hold the bias and lie one pixel after
/// another.
using FinishSums = void (*)(const Int8TileCall& call, const Int8Panel& panel,
                            std::span<const TilePixel> pixels, const std::int32_t* sums);

}  // namespace strop::cpu::native
