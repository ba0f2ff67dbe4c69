#include "cpu/providers/native/int8/tiling.h"

#include <algorithm>

#include "support/arithmetic.h"

namespace strop::cpu::native {
namespace {

struct Stretch {
  std::int64_t first_input;
  PatchAxis parts;
};

// What `windows` read along an axis whose positions hold `unit` elements.
Stretch stretch_under(const SweepAxis& axis, Range windows, std::int64_t unit) {
  const std::int64_t first = axis.start + windows.begin * axis.stride;
  const auto [before, inside, after] =
      split_at_edges({first, first + axis.span(windows.size())}, axis.inputs);
  return {inside > 0 ? (first + before) * unit : 0, {before * unit, inside * unit, after * unit}};
}

}  // namespace

std::int64_t even_part(std::int64_t total, std::int64_t wanted) {
  return ceil_div(total, ceil_div(total, wanted));
}

TileSize choose_tile_size(const Sweep& sweep, const Int8Method& method, int threads) {
  constexpr std::int64_t kPatchBytes = 20 << 10;
  constexpr std::int64_t kFewestPixels = 64;  // Each tile reads all the weights.
  constexpr std::int64_t kMostPixels = 768;
  constexpr std::int64_t kWidestPanel = 64;
  const Int8Microkernel& microkernel = *method.microkernel;
  const SweepAxis& rows = sweep.rows;
  const SweepAxis& columns = sweep.columns;
  const std::int64_t pixel_bytes =
      rows.stride * columns.stride * sweep.input_channels * element_bytes(microkernel.factors);
  // Threads can share out the panels of a tile, if it has enough.
  const bool has_few_panels = sweep.output_channels * method.joined < kWidestPanel * threads;
  const std::int64_t share = ceil_div(sweep.pixels(), threads);
  const std::int64_t pixels =
      std::min(std::clamp(kPatchBytes / pixel_bytes, kFewestPixels, kMostPixels * method.joined),
               has_few_panels ? share : std::max(share, kFewestPixels));

  // A tile is no shorter than a window, since neighbours both copy what they share.
  if (columns.windows > 2 * pixels && microkernel.rows == 1) {
    const std::int64_t wanted = std::max(pixels, columns.reach / columns.stride);
    const std::int64_t block = microkernel.pixels * method.joined;
    return {1, std::min(round_up(even_part(columns.windows, wanted), block), columns.windows)};
  }
  const std::int64_t wanted = std::max({ceil_div(pixels, columns.windows), rows.reach / rows.stride,
                                        std::int64_t{microkernel.rows}});
  return {even_part(rows.windows, wanted), columns.windows};
}

PatchAxis split_at_edges(Range wanted, std::int64_t inputs) {
  const Range inside = wanted.within({0, inputs});
  if (inside.size() <= 0) return {.before = wanted.size()};
  return {inside.begin - wanted.begin, inside.size(), wanted.end - inside.end};
}

SweepTile tile_at(const Sweep& sweep, std::int64_t image, Range rows, Range columns) {
  const Stretch down = stretch_under(sweep.rows, rows, 1);
  const Stretch across = stretch_under(sweep.columns, columns, sweep.input_channels);
  const std::int64_t input_row = image * sweep.rows.inputs + down.first_input;
  return {.input = input_row * sweep.columns.inputs * sweep.input_channels + across.first_input,
          .output = sweep.output_start + image * sweep.output_image_step +
                    sweep.output.at(rows.begin, columns.begin),
          .pixels = rows.size() * columns.size(),
          .rows = down.parts,
          .columns = across.parts};
}

std::vector<SweepTile> tiles_of(const Sweep& sweep, TileSize size) {
  std::vector<SweepTile> tiles;
  for (std::int64_t image = 0; image < sweep.batch; ++image) {
    for (std::int64_t y = 0; y < sweep.rows.windows; y += size.rows) {
      for (std::int64_t x = 0; x < sweep.columns.windows; x += size.columns) {
        tiles.push_back(tile_at(sweep, image, {y, std::min(y + size.rows, sweep.rows.windows)},
                                {x, std::min(x + size.columns, sweep.columns.windows)}));
      }
    }
  }
  return tiles;
}

}  // namespace strop::cpu::native
