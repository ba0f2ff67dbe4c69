#pragma once

// The innermost loops of float products: what they take, and the rows of their table.

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

#include "cpu/providers/native/simd/features.h"
#include "ir/ops/activation.h"

namespace strop {
struct Unary;
}

namespace strop::cpu::native {

/// A panel is a strip of a matrix's columns, up to this many vectors wide.
constexpr int kMaxPanelVectors = 4;

/// The most rows that should go through a deep panel together.
constexpr std::int64_t kMaxRowBlock = 192;

/// Multiplies rows by one panel. All offsets are in floats.
///
/// A row is read in segments of `depth` floats, which lets a convolution read its window where it
/// lies. The result is `function(sum_bounds(bounds(bias + row * weights) + addend))`. Meanwhile,
/// what follows the panel in memory is fetched into the cache.
struct GemmCall {
  int rows;
  const float* input;
  const std::int32_t* input_rows;  ///< Where each row starts.
  const std::int32_t* segments;    ///< Where each segment starts, within a row.
  int segment_count;
  int depth;

  const float* panel;  ///< The bias, then the weights for each float of a row: whole vectors each.
  int columns;

  float* output;
  const std::int32_t* output_rows;
  std::int64_t vector_stride;  ///< From one vector of an output row to the next.

  Activation bounds;
  const float* addend;  ///< Laid out as the output. May be null.
  Activation sum_bounds;
  const Unary* function;  ///< May be null.
};

/// Does all that `call` asks behind the product, for some of its rows. Their sums are `stride`
/// apart.
using FinishProducts = void (*)(const GemmCall& call, int first_row, int rows, const float* sums,
                                int stride);

/// Turns rows, which are read as `GemmCall` reads them, into the words that a micro-kernel takes
/// for floats. Each comes out in one piece. Weights go through it too, a column as a row. It reads
/// nothing past its input.
struct ConvertCall {
  int rows;
  const float* input;
  const std::int32_t* input_rows;
  const std::int32_t* segments;
  int segment_count;
  int depth;

  float* words;
  int steps;               ///< The words of a row, with the zeros that fill it up.
  std::int64_t row_words;  ///< From one row to the next.
};

enum class GemmMethod : std::uint8_t {
  Plain,
  Bfloat16,  ///< Rounded factors, two to a word.
};

/// By the vectors of a panel, from one on. Zero stands for a panel that is too wide.
using TileRows = std::array<int, kMaxPanelVectors>;

/// One way to multiply rows by a panel.
struct GemmMicrokernel {
  std::string_view name;
  Features needs;
  GemmMethod method;
  TileRows tile_rows;
  int row_multiple;   ///< It reads, and takes the time of, a multiple of this many rows.
  int step_multiple;  ///< Rows and panels are filled up with zeros to a multiple of so many words.

  /// The time for one word times one vector, where a float32 multiply-add takes 1.
  double product_slots;
  double load_slots;  ///< Likewise, for loading either of them.

  void (*convert)(const ConvertCall&);  ///< Null if it reads floats where they lie.
  void (*run)(const GemmCall&);
};

}  // namespace strop::cpu::native
