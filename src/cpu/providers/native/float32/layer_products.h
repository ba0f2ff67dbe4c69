#pragma once

#include <vector>

#include "cpu/providers/native/float32/padded_input.h"

namespace strop::cpu::native {

/// One of the matrix products that make up a layer.
struct LayerProduct {
  std::int64_t rows;
  PanelLayout layout;
  RowSource source;
  PixelGrid output;

  std::int64_t first_channel = 0;

  /// Where the equal pieces of a column lie in its filter.
  std::vector<std::int32_t> pieces = {0};

  void pack(const Routines& routines, const ConvLayer& layer, float* packed) const;
};

/// Whether the layer can take an input that is already in bfloat16. Tiles cannot, since their rows
/// must be filled up and evenly spaced.
bool reads_bfloat16_in_place(const Routines& routines, const ConvLayer& layer);

/// The weights and the bias of a layer that is a single product.
const float* pack_layer(const Routines& routines, const ConvLayer& layer, const PanelLayout& layout,
                        WeightPool& pool);

/// The layer whose input, with its padding, the products read.
ConvLayer as_read_by_products(ConvLayer layer);

/// `input` was made for `as_read_by_products(layer)`. No product has more than `max_columns`.
std::vector<LayerProduct> products_of(const Routines& routines, const ConvLayer& layer,
                                      const PaddedInput& input, std::int64_t max_columns);

}  // namespace strop::cpu::native
