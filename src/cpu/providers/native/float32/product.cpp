#include "cpu/providers/native/float32/product.h"

#include <array>
#include <cstring>
#include <utility>

namespace strop::cpu::native {
namespace {

// Writes `count` offsets that are `step` apart, in groups that the compiler turns into vectors.
// They are unsigned because the group behind the last may overflow.
void count_up(std::uint32_t first, std::uint32_t step, std::int64_t count, std::int32_t* to) {
  constexpr int kGroup = 4;
  std::array<std::uint32_t, kGroup> group = {first, first + step, first + 2 * step,
                                             first + 3 * step};
  for (; count >= kGroup; count -= kGroup, to += kGroup) {
    std::memcpy(to, group.data(), sizeof(group));
    for (std::uint32_t& offset : group) offset += kGroup * step;
  }
  for (first = group[0]; count > 0; --count, first += step)
    *to++ = static_cast<std::int32_t>(first);
}

std::int64_t in_whole_tiles(const PanelLayout& layout, std::int64_t rows) {
  return std::min(round_up(rows, layout.tile_rows()), kMaxRowBlock);
}

// Threads start on their own part of the rows, or of the panels if those are the larger. A task is
// only some panels for one block of rows, so that a thread that is ahead can take over from
// another.
struct ProductTasks {
  ProductTasks(const PanelLayout& layout, std::int64_t rows, int threads)
      : panels(layout.panels()) {
    constexpr std::int64_t kMultiplyAddsPerPart = 1 << 16;
    constexpr std::int64_t kMultiplyAddsPerTask = 1 << 20;
    // Loading the weights for fewer rows than a tile takes as long as for a whole one.
    const std::int64_t size = std::max(rows, layout.tile_rows()) * layout.floats();
    parts = std::clamp<std::int64_t>(size / kMultiplyAddsPerPart, 1, threads);
    if (parts == 1) return;
    blocks = ceil_div(rows, row_block_for(layout));
    if (layout.columns() > rows && panels >= 2 * parts) {
      panel_parts = parts;
    } else {
      blocks = std::min(round_up(blocks, parts), rows);
    }
    pieces =
        std::clamp<std::int64_t>(size / kMultiplyAddsPerTask / count(), 1, panels / panel_parts);
  }

  std::int64_t count() const { return panel_parts * blocks * pieces; }
  std::int64_t block_of(std::int64_t task) const { return task / pieces % blocks; }
  Range panels_of(std::int64_t task) const {
    return Range{0, panels}.part(task / pieces / blocks, panel_parts).part(task % pieces, pieces);
  }

  std::int64_t panels;
  std::int64_t parts;
  std::int64_t panel_parts = 1;
  std::int64_t blocks = 1;
  std::int64_t pieces = 1;
};

}  // namespace

RowBlock::RowBlock(const Product& product, Range rows, const PixelGrid& output,
                   std::int32_t* offsets)
    : layout_(product.layout), packed_(product.packed), lanes_(product.routines.lanes) {
  const auto segment_count = static_cast<int>(product.source.segments.size());
  call_ = {.rows = static_cast<int>(rows.size()),
           .input = product.input,
           .input_rows = offsets,
           .segments = product.source.segments.data(),
           .segment_count = segment_count,
           .depth = static_cast<int>(layout_.depth()) / segment_count,
           .output_rows = offsets + rows.size()};
  product.source.grid.list(rows, offsets);
  output.list(rows, offsets + rows.size());
  if (product.source.is_converted) call_.depth = static_cast<int>(layout_.steps()) / segment_count;
  if (product.source.is_converted || !layout_.is_converted()) return;

  static constexpr std::int32_t kOneSegment = 0;
  const std::int64_t row_words = scratch_row_stride(layout_.steps());
  const auto steps = static_cast<int>(layout_.steps());
  if (!product.has_converted) {
    layout_.microkernel().convert({call_.rows, call_.input, offsets, call_.segments, segment_count,
                                   call_.depth, product.converted, steps, row_words});
  }
  PixelGrid{.pixel_step = row_words}.list({0, rows.size()}, offsets);
  call_.input = product.converted;
  call_.segments = &kOneSegment;
  call_.segment_count = 1;
  call_.depth = steps;
}

void RowBlock::multiply(Range panels, const Destination& destination) {
  const Epilogue& epilogue = destination.epilogue;
  const bool is_planar = destination.plane_stride != 0;
  call_.vector_stride = is_planar ? destination.plane_stride : lanes_;
  call_.bounds = epilogue.bounds;
  call_.sum_bounds = epilogue.sum_bounds;
  call_.function = epilogue.function ? &*epilogue.function : nullptr;
  const std::int64_t first_column = layout_.columns_of(panels).begin;
  for (std::int64_t panel = panels.begin; panel < panels.end; ++panel) {
    const Range columns = layout_.columns_of(panel);
    call_.panel = packed_ + layout_.offset_of(panel);
    call_.columns = static_cast<int>(is_planar ? layout_.stride_of(panel) : columns.size());
    call_.output =
        destination.data +
        (is_planar ? (columns.begin - first_column) / lanes_ * call_.vector_stride : columns.begin);
    call_.addend = destination.addend != nullptr ? destination.addend + columns.begin : nullptr;
    layout_.microkernel().run(call_);
  }
}

void PixelGrid::list(Range pixels, std::int32_t* offsets) const {
  std::int64_t x = pixels.begin;
  std::int64_t y = 0;
  std::int64_t image = 0;
  if (x >= width) {
    y = x / width % height;
    image = x / width / height;
    x %= width;
  }
  for (std::int64_t left = pixels.size(); left > 0; x = 0) {
    const std::int64_t count = std::min(left, width - x);
    count_up(origin + image * image_step + y * row_step + x * pixel_step, pixel_step, count,
             offsets);
    offsets += count;
    left -= count;
    if (++y == height) {
      y = 0;
      ++image;
    }
  }
}

std::int64_t scratch_row_stride(std::int64_t floats) {
  constexpr std::int64_t kCacheLineFloats = 16;
  return (ceil_div(floats, kCacheLineFloats) | 1) * kCacheLineFloats;
}

std::int64_t row_block_for(const PanelLayout& layout) {
  constexpr std::int64_t kCachedFloats = 96 << 10;
  constexpr std::int64_t kFewestRows = 56;
  return std::clamp(kCachedFloats / layout.depth(), kFewestRows, kMaxRowBlock);
}

std::int64_t converted_floats(const PanelLayout& layout, std::int64_t rows) {
  if (!layout.is_converted()) return 0;
  return round_up(rows, layout.microkernel().row_multiple) * scratch_row_stride(layout.steps());
}

std::int64_t conversion_scratch_floats(const PanelLayout& layout, std::int64_t rows) {
  return converted_floats(layout, std::min(rows, in_whole_tiles(layout, row_block_for(layout))));
}

void multiply(const Product& product, Range rows, Range panels, const Destination& destination) {
  // Blocks are equal, and whole tiles but for the last.
  const std::int64_t blocks = ceil_div(rows.size(), row_block_for(product.layout));
  if (blocks <= 0) return;
  const std::int64_t block = in_whole_tiles(product.layout, ceil_div(rows.size(), blocks));
  for (std::int64_t row = rows.begin; row < rows.end; row += block) {
    std::int32_t offsets[2 * kMaxRowBlock];
    RowBlock(product, rows.within({row, row + block}), destination.grid, offsets)
        .multiply(panels, destination);
  }
}

void multiply(const Product& product, std::int64_t rows, const Destination& destination,
              ThreadPool& threads) {
  const PanelLayout& layout = product.layout;
  const ProductTasks tasks(layout, rows, threads.count());
  if (tasks.parts == 1) return multiply(product, {0, rows}, {0, layout.panels()}, destination);

  // A thread that goes on with the same block has its rows converted already.
  constexpr int kRememberedThreads = 64;
  std::array<std::int64_t, kRememberedThreads> last_blocks;
  last_blocks.fill(-1);
  threads.for_each(tasks.count(), [&](std::int64_t task, int thread) {
    const std::int64_t block = tasks.block_of(task);
    Product own = product;
    if (layout.is_converted()) own.converted += thread * conversion_scratch_floats(layout, rows);
    own.has_converted =
        thread < kRememberedThreads && std::exchange(last_blocks[thread], block) == block;
    const Range own_rows = Range{0, rows}.part(block, tasks.blocks);
    const Range panels = tasks.panels_of(task);
    std::int32_t offsets[2 * kMaxRowBlock];
    RowBlock(own, own_rows, destination.grid, offsets).multiply(panels, destination);
  });
}

}  // namespace strop::cpu::native
