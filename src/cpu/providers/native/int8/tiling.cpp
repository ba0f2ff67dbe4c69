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

// Nearly equal parts of `length`, each of whole `units` and about `wanted` long. If there are
// several, they go evenly into `threads`.
std::vector<Range> cut_axis(std::int64_t length, std::int64_t wanted, std::int64_t unit,
                            std::int64_t threads) {
  const Range units = {0, ceil_div(length, unit)};
  const std::int64_t count =
      std::min(wanted < length ? round_up(ceil_div(length, wanted), threads) : 1, units.size());
  std::vector<Range> parts;
  for (std::int64_t index = 0; index < count; ++index) {
    const Range own = units.part(index, count);
    parts.push_back({own.begin * unit, std::min(own.end * unit, length)});
  }
  return parts;
}

std::int64_t wanted_pixels(const Sweep& sweep, const Int8Method& method, int threads) {
  constexpr std::int64_t kPatchBytes = 20 << 10;
  constexpr std::int64_t kFewestPixels = 64;  // Each tile reads all the weights.
  constexpr std::int64_t kMostPixels = 768;
  constexpr std::int64_t kWidestPanel = 64;
  const std::int64_t pixel_bytes = sweep.rows.stride * sweep.columns.stride * sweep.input_channels *
                                   element_bytes(method.microkernel->factors);
  // Threads can share out the panels of a tile, if it has enough.
  const bool has_few_panels = sweep.output_channels * method.joined < kWidestPanel * threads;
  const std::int64_t share = ceil_div(sweep.pixels(), threads);
  return std::min(std::clamp(kPatchBytes / pixel_bytes, kFewestPixels, kMostPixels * method.joined),
                  has_few_panels ? share : std::max(share, kFewestPixels));
}

}  // namespace

// A tile is no shorter than a window, since neighbours both copy what they share.
Tiling tiling_of(const Sweep& sweep, const Int8Method& method, int threads) {
  const Int8Microkernel& microkernel = *method.microkernel;
  const SweepAxis& down = sweep.rows;
  const SweepAxis& across = sweep.columns;
  const std::int64_t pixels = wanted_pixels(sweep, method, threads);
  const bool cuts_rows =
      microkernel.rows == 1 && across.windows > (down.windows == 1 ? pixels : 2 * pixels);
  const std::int64_t height =
      cuts_rows ? 1
                : std::max({ceil_div(pixels, across.windows), down.reach / down.stride,
                            std::int64_t{microkernel.rows}});
  const std::int64_t width =
      cuts_rows ? std::max(pixels, across.reach / across.stride) : across.windows;
  const std::vector<Range> rows = cut_axis(down.windows, height, 1, threads);
  const std::vector<Range> columns = cut_axis(
      across.windows, width, microkernel.pixels * method.joined, down.windows == 1 ? threads : 1);

  Tiling tiling = {{std::ranges::max(rows, {}, &Range::size).size(),
                    std::ranges::max(columns, {}, &Range::size).size()}};
  for (std::int64_t image = 0; image < sweep.batch; ++image) {
    for (const Range own_rows : rows) {
      for (const Range own_columns : columns)
        tiling.tiles.push_back(tile_at(sweep, image, own_rows, own_columns));
    }
  }
  return tiling;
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

}  // namespace strop::cpu::native
