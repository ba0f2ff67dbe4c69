#pragma once

#include <optional>
#include <vector>

#include "cpu/providers/native/int8/element_map.h"
#include "cpu/providers/native/int8/tiling.h"

namespace strop::cpu::native {

struct BlockLayer {
  ConvLayer layer;
  Sweep sweep;
  Int8Method method;
};

/// A quantized depthwise layer with one or both of the dense layers around it. Each writes straight
/// into the next one's patch, a band of rows at a time, so the wide tensors never exist whole.
struct Int8Block {
  std::optional<BlockLayer> expand;  ///< Any convolution.
  BlockLayer filter;
  std::optional<BlockLayer> project;  ///< A pointwise layer.
  MapChain maps;                      ///< These run on the last layer's results.

  const BlockLayer& first() const { return expand ? *expand : filter; }
  const BlockLayer& last() const { return project ? *project : filter; }
  Nodes nodes() const;

  /// Of the filter's patch. It holds whole rows of the input, even if no window reads their ends.
  PixelLayout patch() const;

  /// The most rows of results in a band.
  std::int64_t band_rows(int threads) const;

  /// The rows of all images' results that each thread takes.
  std::vector<Range> shares(int threads) const;

  /// If each thread had as much as the busiest.
  double work(int threads) const;
};

/// Each block that can be made around the depthwise layer `filter`, without maps.
std::vector<Int8Block> int8_blocks_around(const Request& request, const ConvLayer& filter);

}  // namespace strop::cpu::native
