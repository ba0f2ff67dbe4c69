#include "cpu/providers/native/float32/layer_products.h"

#include <algorithm>

#include "ir/geometry/phases.h"

namespace strop::cpu::native {
namespace {

// Some output channels of one group.
LayerProduct whole_product(const Routines& routines, const ConvLayer& layer,
                           const PaddedInput& input, Range channels) {
  return {.rows = layer.output_pixels(),
          .layout = {routines, layer.output_pixels(), layer.depth(), channels.size(), layer.method,
                     layer.window_segments()},
          .source = input.windows(channels.begin / layer.output_channels),
          .output = {.pixel_step = layer.output_pixel_floats(), .origin = channels.begin},
          .first_channel = channels.begin};
}

// An axis of a transposed convolution, with no stride and just the zeros that its phases read.
ConvAxis padded_for_phases(const ConvAxis& axis) {
  ConvAxis padded = axis;
  WindowAxis& window = padded.window = {};
  for (const Phase& phase : phases_of(axis)) {
    for (const Phase::Tap& tap : phase.taps) {
      window.pad_before = std::max(window.pad_before, -tap.input);
      window.pad_after = std::max(window.pad_after, tap.input + phase.outputs - axis.input);
    }
  }
  return padded;
}

// Narrows `product` to the outputs and taps of one phase.
LayerProduct phase_product(const Routines& routines, const ConvLayer& layer,
                           const ConvLayer& as_read, LayerProduct product, const Phase& rows,
                           const Phase& columns) {
  const std::int64_t pixel = layer.output_pixel_floats();
  const std::int64_t row = layer.columns.output * pixel;
  product.rows = layer.batch * rows.outputs * columns.outputs;
  product.output = {
      .pixel_step = layer.columns.window.stride * pixel,
      .width = columns.outputs,
      .row_step = layer.rows.window.stride * row,
      .height = rows.outputs,
      .image_step = layer.rows.output * row,
      .origin = product.output.origin + rows.first_output * row + columns.first_output * pixel};

  PixelGrid& grid = product.source.grid;
  grid.width = columns.outputs;
  grid.height = rows.outputs;
  product.pieces.clear();
  product.source.segments.clear();
  for (const Phase::Tap& y : rows.taps) {
    for (const Phase::Tap& x : columns.taps) {
      product.pieces.push_back(static_cast<std::int32_t>((y.index * layer.columns.taps + x.index) *
                                                         layer.input_channels));
      product.source.segments.push_back(static_cast<std::int32_t>(
          (y.input + as_read.rows.padding_before()) * grid.row_step +
          (x.input + as_read.columns.padding_before()) * grid.pixel_step));
    }
  }
  product.layout = {routines,
                    product.rows,
                    std::ssize(product.pieces) * layer.input_channels,
                    product.layout.columns(),
                    layer.method,
                    std::ssize(product.pieces)};
  return product;
}

}  // namespace

void LayerProduct::pack(const Routines& routines, const ConvLayer& layer, float* packed) const {
  const float* bias = layer.bias();
  pack_bias(layout, bias != nullptr ? bias + first_channel : nullptr, packed);
  FilterReader filters(layer);
  for (std::int64_t panel = 0; panel < layout.panels(); ++panel) {
    const auto [first, end] = layout.columns_of(panel);
    pack_panel(routines, layout, panel, filters.read({first_channel + first, first_channel + end}),
               pieces, layer.depth(), packed);
  }
}

bool reads_bfloat16_in_place(const Routines& routines, const ConvLayer& layer) {
  return layer.method == GemmMethod::Bfloat16 && layer.input_channels % 2 == 0 &&
         !has_all(routines.features, kBfloat16Tiles);
}

const float* pack_layer(const Routines& routines, const ConvLayer& layer, const PanelLayout& layout,
                        WeightPool& pool) {
  return pool.pack<float>(layout.floats(), [&](float* packed) {
    LayerProduct{.layout = layout}.pack(routines, layer, packed);
    layer.release_weights();
  });
}

ConvLayer as_read_by_products(ConvLayer layer) {
  if (layer.is_transposed) {
    layer.rows = padded_for_phases(layer.rows);
    layer.columns = padded_for_phases(layer.columns);
  }
  return layer;
}

std::vector<LayerProduct> products_of(const Routines& routines, const ConvLayer& layer,
                                      const PaddedInput& input, std::int64_t max_columns) {
  const ConvLayer as_read = as_read_by_products(layer);
  std::vector<LayerProduct> products;
  for (Range channels; channels.end < layer.output_pixel_floats();) {
    const std::int64_t group_end = round_up(channels.end + 1, layer.output_channels);
    channels = {channels.end, std::min(channels.end + max_columns, group_end)};
    const LayerProduct whole = whole_product(routines, layer, input, channels);
    if (!layer.is_transposed) {
      products.push_back(whole);
      continue;
    }
    for (const Phase& rows : phases_of(layer.rows)) {
      for (const Phase& columns : phases_of(layer.columns)) {
        products.push_back(phase_product(routines, layer, as_read, whole, rows, columns));
      }
    }
  }
  return products;
}

}  // namespace strop::cpu::native
