#pragma once

#include <vector>

#include "cpu/providers/native/conv_layer.h"
#include "cpu/providers/native/float32/packed_matrix.h"
#include "cpu/providers/native/simd/winograd.h"

namespace strop::cpu::native {

/// How a layer is cut into Winograd tiles: squares for a 3x3 filter, or pieces of a row.
///
/// Along a row, the filter is cut into slices that are short enough for a tile and whose taps lie
/// one stride apart; the slices then count as further input channels. The phases of a transposed
/// layer count as further output channels. So long, strided and transposed filters all fit.
class WinogradScheme {
 public:
  /// Every scheme that fits `layer`.
  static std::vector<WinogradScheme> all_for(const ConvLayer& layer);

  const ConvLayer& layer() const { return layer_; }
  const WinogradTile& tile() const { return tile_; }
  std::int64_t points() const { return squared(tile_.points); }
  std::int64_t slices() const { return slices_; }
  std::int64_t phases() const { return phases_; }
  std::int64_t depth() const { return slices_ * layer_.input_channels; }
  std::int64_t columns() const { return phases_ * layer_.output_channels; }
  std::int64_t tiles() const { return layer_.batch * tiles_down_ * tiles_across_; }
  std::int64_t tile_outputs() const { return squared(tile_.outputs); }

  /// The first output of a tile, before any phases are spread out.
  struct Corner {
    std::int64_t image;
    std::int64_t y;
    std::int64_t x;
  };
  Corner corner_of(std::int64_t tile) const;

  /// The pixel for each point. Padding that reads as zero points to `zeros`.
  void list_inputs(const Corner& corner, std::int64_t slice, const float* input, const float* zeros,
                   const float** pixels) const;

  /// The offset of each output, or -1 for one that lies outside the result.
  void list_outputs(const Corner& corner, std::int64_t phase, std::int32_t* offsets) const;

  /// Writes a matrix for each point, one after another, into zeroed memory.
  void transform_weights(const Routines& routines, const PanelLayout& layout, float* packed) const;

 private:
  WinogradScheme(const ConvLayer& layer, int points, int taps);

  std::int64_t squared(std::int64_t side) const { return tile_.is_square ? side * side : side; }
  int slice_taps() const { return tile_.points - tile_.outputs + 1; }
  std::int64_t first_tap(std::int64_t slice) const;

  /// The filter's tap for one of a slice, or -1 where the slice is padded with a zero.
  std::int64_t filter_tap(std::int64_t slice, std::int64_t phase, std::int64_t tap) const;

  void gather_taps(const Routines& routines, FilterReader& reader, Range columns,
                   std::int64_t stride, std::span<float> matrices) const;

  ConvLayer layer_;
  WinogradTile tile_;
  ConvAxis across_;  ///< The ordinary convolution that the tiles compute along a row.
  std::int64_t slices_ = 1;
  std::int64_t phases_ = 1;
  std::int64_t first_output_ = 0;  ///< Where phase 0 of position 0 lands: zero or negative.
  std::int64_t tiles_down_;
  std::int64_t tiles_across_;
};

}  // namespace strop::cpu::native
