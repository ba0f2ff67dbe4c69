#pragma once

// An int8 layer runs tile by tile. The input that a tile reads is first copied to a patch, with its
// padding and in the form that a micro-kernel takes. Then every panel of weights passes over it.

#include <cstdint>
#include <span>
#include <string_view>

#include "arithmetic/fixed_point.h"
#include "cpu/providers/native/simd/features.h"

namespace strop::cpu::native {

/// How a patch holds the input. Weights have the same width.
enum class Factors {
  Shorts,         ///< As int16, less the zero point. Only these allow the weights one too.
  SignedBytes,    ///< As stored.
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

  constexpr bool is_depthwise() const { return packing == Packing::Depthwise; }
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
  std::int32_t zero_point;
  const std::int8_t* input;
  std::int64_t input_stride;
  void* patch;
  std::int64_t patch_stride;  ///< In elements, as are the columns.
  PatchAxis rows;
  PatchAxis columns;
};

/// Ways to get the bytes of `arithmetic::requantize`, which rounds twice. Where all multipliers
/// shift right, one nudge does for both roundings, but for a tie below zero.
enum class Rounding {
  /// `(sum * mantissa + nudge) >> 32 >> right_shift`, where all results below zero are clamped
  /// away.
  Once,
  /// `((2 * sum * mantissa + nudge >> 32) - (sum < 0)) >> right_shift`, for sums within 30 bits.
  OnceBySign,
  Twice,
};

/// What a panel holds for each of its vectors of sums, a vector of each.
enum PanelConstant : std::uint8_t {
  kPanelBias,
  kPanelMantissa,
  kPanelOddMantissa,
  kPanelRightShift,
  kPanelEvenNudge,  ///< This and the next are for rounding once. They have 64-bit lanes.
  kPanelOddNudge,
  kPanelConstants,
  kPanelLeftShift = kPanelEvenNudge,  ///< This and the next are for rounding twice.
  kPanelDroppedBits = kPanelOddNudge,
};

/// Neighbouring output channels, in one, two or four vectors of sums.
struct Int8Panel {
  std::span<const std::int32_t>
      steps;  ///< Bytes from the window's start; one per tap if depthwise.
  const void* weights;
  const std::int32_t* constants;
  std::int32_t input;  ///< Bytes from the start of a pixel, as is `output`.
  std::int32_t output;
  std::int32_t channels;
  std::int32_t vectors;
};

/// Vectors share out the channels four by four, since that is how 128-bit blocks interleave and
/// narrow.
constexpr int channel_in_panel(int vectors, int vector, int lane) {
  return lane / 4 * 4 * vectors + vector * 4 + lane % 4;
}

/// Where an output pixel's window starts in the patch, and where the pixel goes, in bytes.
struct TilePixel {
  std::int32_t input;
  std::int32_t output;
};

struct Int8TileCall {
  Rounding rounding;
  arithmetic::OutputStage stage;

  std::span<const Int8Panel> panels;
  std::span<const TilePixel> pixels;
  std::int64_t window_step;  ///< Bytes from a window to the next one in its row.
  const std::int8_t* patch;
  std::int8_t* output;
};

/// Requantizes and stores the sums of `pixels`, which hold the bias and lie one pixel after
/// another.
using FinishSums = void (*)(const Int8TileCall& call, const Int8Panel& panel,
                            std::span<const TilePixel> pixels, const std::int32_t* sums);

}  // namespace strop::cpu::native
