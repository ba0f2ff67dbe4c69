#include "cpu/providers/native/int8/sweep.h"

#include <algorithm>

#include "cpu/providers/native/range.h"
#include "ir/geometry/phases.h"
#include "support/arithmetic.h"

namespace strop::cpu::native {
namespace {

SweepAxis sweep_along(const ConvAxis& axis) {
  SweepAxis sweep = {.inputs = axis.input,
                     .start = -axis.padding_before(),
                     .stride = axis.window.stride,
                     .reach = axis.window.extent(axis.taps),
                     .windows = axis.output};
  for (std::int64_t tap = 0; tap < axis.taps; ++tap) {
    sweep.taps.push_back({tap, tap * axis.window.dilation});
  }
  return sweep;
}

SweepAxis sweep_along(const ConvAxis& axis, const Phase& phase) {
  SweepAxis sweep = {.inputs = axis.input, .windows = phase.outputs};
  if (phase.taps.empty()) return sweep;
  sweep.start = phase.taps.front().input;
  sweep.reach = phase.taps.back().input - sweep.start + 1;
  for (const Phase::Tap& tap : phase.taps) {
    sweep.taps.push_back({tap.index, tap.input - sweep.start});
  }
  return sweep;
}

std::vector<Sweep> phase_sweeps(const ConvLayer& layer, const Sweep& whole) {
  std::vector<Sweep> sweeps;
  const std::vector<Phase> column_phases = phases_of(layer.columns);
  for (const Phase& down : phases_of(layer.rows)) {
    for (const Phase& across : column_phases) {
      Sweep& sweep = sweeps.emplace_back(whole);
      sweep.rows = sweep_along(layer.rows, down);
      sweep.columns = sweep_along(layer.columns, across);
      sweep.output_start =
          down.first_output * whole.output_row_step + across.first_output * whole.output_pixel_step;
      sweep.output_row_step *= layer.rows.window.stride;
      sweep.output_pixel_step *= layer.columns.window.stride;
    }
  }
  return sweeps;
}

void join_into_one_row(Sweep& sweep) {
  sweep.columns.inputs = sweep.columns.windows = sweep.pixels();
  sweep.batch = sweep.rows.inputs = sweep.rows.windows = 1;
}

void join_neighbouring_pixels(Sweep& sweep, std::int64_t panel_channels) {
  SweepAxis& columns = sweep.columns;
  std::int64_t count = 1;
  while (count * sweep.output_channels % panel_channels != 0 &&
         columns.windows % (2 * count) == 0) {
    count *= 2;
  }
  columns.stride = count;
  columns.reach += count - 1;
  columns.windows /= count;
  sweep.output_channels *= count;
  sweep.output_pixel_step *= count;
}

struct TileSize {
  std::int64_t rows;
  std::int64_t columns;
};

// Nearly equal parts of `total`, each about `wanted` long.
std::int64_t even_part(std::int64_t total, std::int64_t wanted) {
  return ceil_div(total, ceil_div(total, wanted));
}

TileSize choose_tile_size(const Sweep& sweep, const Int8Microkernel& microkernel, int threads) {
  constexpr std::int64_t kPatchBytes = 20 << 10;
  constexpr std::int64_t kFewestPixels = 64;  // Each tile reads all the weights.
  constexpr std::int64_t kMostPixels = 768;
  const SweepAxis& rows = sweep.rows;
  const SweepAxis& columns = sweep.columns;
  const std::int64_t pixel_bytes =
      rows.stride * columns.stride * sweep.input_channels * element_bytes(microkernel.factors);
  const std::int64_t pixels =
      std::clamp(std::min(kPatchBytes / pixel_bytes, ceil_div(sweep.pixels(), threads)),
                 kFewestPixels, kMostPixels);

  // A tile is no shorter than a window, since neighbours both copy what they share.
  if (columns.windows > 2 * pixels) {
    const std::int64_t wanted = std::max(pixels, columns.reach / columns.stride);
    return {1, std::min(round_up(even_part(columns.windows, wanted), microkernel.pixels),
                        columns.windows)};
  }
  const std::int64_t wanted = std::max(ceil_div(pixels, columns.windows), rows.reach / rows.stride);
  return {even_part(rows.windows, wanted), columns.windows};
}

struct Stretch {
  std::int64_t first_input;
  PatchAxis parts;
};

// What `windows` read along an axis whose positions hold `unit` elements.
Stretch stretch_under(const SweepAxis& axis, Range windows, std::int64_t unit) {
  const std::int64_t first = axis.start + windows.begin * axis.stride;
  const Range wanted = {first, first + axis.span(windows.size())};
  const Range inside = wanted.within({0, axis.inputs});
  if (inside.size() <= 0) return {0, {.before = wanted.size() * unit}};
  return {inside.begin * unit,
          {(inside.begin - first) * unit, inside.size() * unit, (wanted.end - inside.end) * unit}};
}

SweepTile tile_at(const Sweep& sweep, std::int64_t image, Range rows, Range columns) {
  const Stretch down = stretch_under(sweep.rows, rows, 1);
  const Stretch across = stretch_under(sweep.columns, columns, sweep.input_channels);
  const std::int64_t input_row = image * sweep.rows.inputs + down.first_input;
  return {.input = input_row * sweep.columns.inputs * sweep.input_channels + across.first_input,
          .output = sweep.output_start + image * sweep.output_image_step +
                    rows.begin * sweep.output_row_step + columns.begin * sweep.output_pixel_step,
          .pixels = rows.size() * columns.size(),
          .rows = down.parts,
          .columns = across.parts};
}

}  // namespace

std::vector<Sweep> sweeps_of(const ConvLayer& layer, std::int64_t panel_channels) {
  const std::int64_t channels = layer.groups * layer.output_channels;
  Sweep sweep = {.batch = layer.batch,
                 .input_channels = layer.groups * layer.input_channels,
                 .output_channels = channels,
                 .output_pixel_step = channels,
                 .output_row_step = layer.columns.output * channels,
                 .output_image_step = layer.rows.output * layer.columns.output * channels};
  if (layer.is_transposed) return phase_sweeps(layer, sweep);

  sweep.rows = sweep_along(layer.rows);
  sweep.columns = sweep_along(layer.columns);
  if (layer.is_pointwise() && sweep.rows.start == 0 && sweep.columns.start == 0) {
    join_into_one_row(sweep);
  }
  if (layer.is_depthwise() && sweep.columns.stride == 1) {
    join_neighbouring_pixels(sweep, panel_channels);
  }
  return {sweep};
}

Tiling::Tiling(const Sweep& sweep, const Int8Microkernel& microkernel, int threads) {
  const TileSize size = choose_tile_size(sweep, microkernel, threads);
  patch_stride = sweep.columns.span(size.columns) * sweep.input_channels;
  const int element = element_bytes(microkernel.factors);
  window_step = sweep.columns.stride * sweep.input_channels * element;
  patch_bytes = sweep.rows.span(size.rows) * patch_stride * element +
                (microkernel.fewest_pixels - 1) * window_step + kPatchSlackBytes;

  for (std::int64_t y = 0; y < size.rows; ++y) {
    for (std::int64_t x = 0; x < size.columns; ++x) {
      const std::int64_t window =
          y * sweep.rows.stride * patch_stride + x * sweep.columns.stride * sweep.input_channels;
      const std::int64_t result = y * sweep.output_row_step + x * sweep.output_pixel_step;
      pixels.push_back(
          {static_cast<std::int32_t>(window * element), static_cast<std::int32_t>(result)});
    }
  }
  for (std::int64_t image = 0; image < sweep.batch; ++image) {
    for (std::int64_t y = 0; y < sweep.rows.windows; y += size.rows) {
      for (std::int64_t x = 0; x < sweep.columns.windows; x += size.columns) {
        tiles.push_back(tile_at(sweep, image, {y, std::min(y + size.rows, sweep.rows.windows)},
                                {x, std::min(x + size.columns, sweep.columns.windows)}));
      }
    }
  }
}

}  // namespace strop::cpu::native
