#include "cpu/providers/native/float32/winograd_scheme.h"

#include <cmath>

#include "cpu/providers/native/simd/transpose.h"

namespace strop::cpu::native {
namespace {

constexpr int kSquareTaps = 3;

// A tile's outputs lie one dilation apart, so that many tiles interleave.
std::int64_t tiles_along(const ConvAxis& axis, std::int64_t outputs) {
  const std::int64_t dilation = axis.window.dilation;
  const std::int64_t span = outputs * dilation;
  return axis.output / span * dilation + std::min(axis.output % span, dilation);
}

std::int64_t tile_start(const ConvAxis& axis, std::int64_t outputs, std::int64_t tile) {
  const std::int64_t dilation = axis.window.dilation;
  return dilation == 1 ? tile * outputs : tile / dilation * dilation * outputs + tile % dilation;
}

double evaluate(const std::array<double, 4>& polynomial, double z) {
  return polynomial[0] + z * (polynomial[1] + z * (polynomial[2] + z * polynomial[3]));
}

// The filter's value at a point, over the product of that point's distances to the others.
double filter_factor(int points, int taps, int point, int tap) {
  if (point == points - 1) return tap == taps - 1 ? 1 : 0;
  if (point == 0) return tap == 0 ? 1 / winograd_pair_polynomial(points, -1)[0] : 0;
  const int pair = (point - 1) / 2;
  const double root = winograd_root(points, pair) * (point % 2 == 1 ? 1 : -1);
  const double square = root * root;
  return std::pow(root, tap) /
         (2 * square * evaluate(winograd_pair_polynomial(points, pair), square));
}

// The taps that one stride of a filter has, or one phase of a transposed one.
std::int64_t taps_per_stride(const ConvAxis& axis) {
  return ceil_div(axis.taps, axis.window.stride);
}

}  // namespace

std::vector<WinogradScheme> WinogradScheme::all_for(const ConvLayer& layer) {
  const ConvAxis& rows = layer.rows;
  const ConvAxis& columns = layer.columns;
  if (layer.groups != 1) return {};
  const auto is_plain = [](const ConvAxis& axis) {
    return axis.taps == kSquareTaps && axis.window.stride == 1;
  };
  if (!layer.is_transposed && is_plain(rows) && is_plain(columns)) {
    return {{layer, 4, kSquareTaps}, {layer, 6, kSquareTaps}};
  }
  const bool is_stretched = layer.is_transposed || columns.window.stride > 1;
  if (!rows.is_pointwise() || rows.output != rows.input || rows.window.is_padded() ||
      (is_stretched && columns.window.dilation > 1)) {
    return {};
  }
  std::vector<WinogradScheme> schemes;
  for (int points = 4; points <= kMaxWinogradPoints; points += 2) {
    for (int taps = 2; taps < points && taps <= taps_per_stride(columns); ++taps) {
      schemes.push_back({layer, points, taps});
    }
  }
  return schemes;
}

WinogradScheme::WinogradScheme(const ConvLayer& layer, int points, int taps)
    : layer_(layer), tile_{points, points - taps + 1, layer.rows.taps > 1}, across_(layer.columns) {
  if (layer.is_transposed) {
    const std::int64_t crop = across_.window.pad_before;
    phases_ = across_.window.stride;
    const std::int64_t skipped = floor_div(crop, phases_);
    first_output_ = skipped * phases_ - crop;
    across_.taps = taps_per_stride(layer.columns);
    across_.output = ceil_div(layer.columns.output - first_output_, phases_);
    across_.window = {.pad_before = across_.taps - 1 - skipped};
  }
  slices_ = ceil_div(taps_per_stride(across_), taps) * across_.window.stride;
  tiles_down_ = tile_.is_square ? tiles_along(layer.rows, tile_.outputs) : layer.rows.output;
  tiles_across_ = tiles_along(across_, tile_.outputs);
}

WinogradScheme::Corner WinogradScheme::corner_of(std::int64_t tile) const {
  const std::int64_t row = tile / tiles_across_;
  const std::int64_t y = row % tiles_down_;
  return {row / tiles_down_, tile_.is_square ? tile_start(layer_.rows, tile_.outputs, y) : y,
          tile_start(across_, tile_.outputs, tile % tiles_across_)};
}

std::int64_t WinogradScheme::first_tap(std::int64_t slice) const {
  const std::int64_t stride = across_.window.stride;
  return stride == 1 ? slice * slice_taps()
                     : slice / stride * stride * slice_taps() + slice % stride;
}

void WinogradScheme::list_inputs(const Corner& corner, std::int64_t slice, const float* input,
                                 const float* zeros, const float** pixels) const {
  const WindowAxis& window = across_.window;
  const std::int64_t left = corner.x * window.stride + first_tap(slice) * window.dilation;
  const std::int64_t step = window.stride * window.dilation;
  const std::int64_t unpadded = left - across_.padding_before();
  const bool is_inside = unpadded >= 0 && unpadded + (tile_.points - 1) * step < across_.input;
  std::int64_t columns[kMaxWinogradPoints];
  for (int x = 0; x < tile_.points; ++x) {
    columns[x] = is_inside ? unpadded + x * step : across_.source_of(left + x * step);
  }
  for (int y = 0; y < (tile_.is_square ? tile_.points : 1); ++y) {
    const std::int64_t row = layer_.rows.source_of(corner.y + y * layer_.rows.window.dilation);
    const std::int64_t first = (corner.image * layer_.rows.input + row) * across_.input;
    for (const std::int64_t column : std::span(columns, tile_.points)) {
      *pixels++ = row < 0 || column < 0 ? zeros : input + (first + column) * layer_.input_channels;
    }
  }
}

void WinogradScheme::list_outputs(const Corner& corner, std::int64_t phase,
                                  std::int32_t* offsets) const {
  const std::int64_t height = layer_.rows.output;
  const std::int64_t width = layer_.columns.output;
  for (int y = 0; y < (tile_.is_square ? tile_.outputs : 1); ++y) {
    const std::int64_t row = corner.y + y * layer_.rows.window.dilation;
    for (int x = 0; x < tile_.outputs; ++x) {
      const std::int64_t column =
          (corner.x + x * across_.window.dilation) * phases_ + phase + first_output_;
      const std::int64_t pixel = (corner.image * height + row) * width + column;
      const bool is_inside = row < height && column >= 0 && column < width;
      *offsets++ = static_cast<std::int32_t>(is_inside ? pixel * layer_.output_channels : -1);
    }
  }
}

std::int64_t WinogradScheme::filter_tap(std::int64_t slice, std::int64_t phase,
                                        std::int64_t tap) const {
  if (tile_.is_square) return tap;
  std::int64_t index = first_tap(slice) + tap * across_.window.stride;
  if (index >= across_.taps) return -1;
  if (layer_.is_transposed) index = (across_.taps - 1 - index) * phases_ + phase;
  return index < layer_.columns.taps ? index : -1;
}

// For each tap of a slice, fills a matrix of `depth()` rows with that tap of every slice.
void WinogradScheme::gather_taps(const Routines& routines, FilterReader& reader, Range columns,
                                 std::int64_t stride, std::span<float> matrices) const {
  const std::int64_t inputs = layer_.input_channels;
  const std::int64_t outputs = layer_.output_channels;
  const std::int64_t taps = squared(slice_taps());
  std::ranges::fill(matrices, 0.0F);
  for (std::int64_t phase = columns.begin / outputs; phase * outputs < columns.end; ++phase) {
    const std::int64_t first = phase * outputs;
    const Range part = columns.within({first, first + outputs});
    const float* filters = reader.read({part.begin - first, part.end - first});
    for (std::int64_t tap = 0; tap < taps; ++tap) {
      float* matrix = &matrices[matrices.size() / taps * tap] + part.begin - columns.begin;
      for (std::int64_t slice = 0; slice < slices_; ++slice) {
        const std::int64_t index = filter_tap(slice, phase, tap);
        if (index < 0) continue;
        routines.transpose({filters + index * inputs, layer_.depth(),
                            matrix + slice * inputs * stride, stride, part.size(), inputs});
      }
    }
  }
}

void WinogradScheme::transform_weights(const Routines& routines, const PanelLayout& layout,
                                       float* packed) const {
  const int side = slice_taps();
  const auto taps = static_cast<int>(squared(side));
  std::vector<float> gathered(taps * depth() * layout.stride_of(0));

  // Each point is a weighted sum of the gathered taps, many of them with a weight of zero.
  std::vector<std::vector<float>> factors(points());
  std::vector<std::vector<const float*>> terms(points());
  const auto matrix_of = [&](int tap) { return &gathered[gathered.size() / taps * tap]; };
  for (int point = 0; point < points(); ++point) {
    for (int tap = 0; tap < taps; ++tap) {
      double factor = filter_factor(tile_.points, side, point % tile_.points, tap % side);
      if (tile_.is_square)
        factor *= filter_factor(tile_.points, side, point / tile_.points, tap / side);
      if (factor == 0) continue;
      factors[point].push_back(static_cast<float>(factor));
      terms[point].push_back(matrix_of(tap));
    }
  }
  FilterReader reader(layer_);
  for (std::int64_t panel = 0; panel < layout.panels(); ++panel) {
    const std::int64_t stride = layout.stride_of(panel);
    gather_taps(routines, reader, layout.columns_of(panel), stride, gathered);
    for (int point = 0; point < points(); ++point) {
      float* below_bias = packed + point * layout.floats() + layout.offset_of(panel) + stride;
      routines.weighted_sum({terms[point].data(), factors[point].data(),
                             static_cast<int>(terms[point].size()), depth() * stride, below_bias});
    }
  }
}

}  // namespace strop::cpu::native
