#include "cpu/providers/native/float32/product.h"

#include <array>
#include <cstring>

namespace strop::cpu::native {
namespace {

// An odd number of cache lines keeps the rows in different sets of the cache.
std::int64_t converted_row_words(const PanelLayout& layout) {
  constexpr std::int64_t kCacheLineWords = 16;
  return (ceil_div(layout.words(), kCacheLineWords) | 1) * kCacheLineWords;
}

// In groups that the compiler turns into vectors. Unsigned numbers may wrap behind the last.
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
  const std::int64_t row_words = converted_row_words(layout_);
  const auto steps = static_cast<int>(layout_.steps());
  layout_.microkernel().convert({call_.rows, call_.input, offsets, call_.segments, segment_count,
                                 call_.depth, packed_, product.converted, steps, row_words});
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

std::int64_t row_block_for(const PanelLayout& layout) {
  constexpr std::int64_t kCachedFloats = 96 << 10;
  constexpr std::int64_t kFewestRows = 56;
  return std::clamp(kCachedFloats / layout.depth(), kFewestRows, kMaxRowBlock);
}

std::int64_t converted_floats(const PanelLayout& layout, std::int64_t rows) {
  if (!layout.is_converted()) return 0;
  return round_up(rows, layout.microkernel().row_multiple) * converted_row_words(layout);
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
  constexpr std::int64_t kMultiplyAddsPerTask = 1 << 16;
  const PanelLayout& layout = product.layout;
  const Range all_rows = {0, rows};
  const Range all_panels = {0, layout.panels()};
  // Loading the weights for fewer rows than a tile takes as long as for a whole one.
  const std::int64_t size = std::max(rows, layout.tile_rows()) * layout.floats();
  const std::int64_t parts =
      std::clamp<std::int64_t>(size / kMultiplyAddsPerTask, 1, threads.count());
  const bool shares_panels = layout.columns() > rows && layout.panels() >= 2 * parts;
  const std::int64_t row_tasks =
      parts == 1 ? 1 : round_up(ceil_div(rows, row_block_for(layout)), parts);
  threads.for_each(shares_panels ? parts : row_tasks, [&](std::int64_t task, int thread) {
    Product own = product;
    if (layout.is_converted()) own.converted += thread * conversion_scratch_floats(layout, rows);
    if (shares_panels) {
      multiply(own, all_rows, all_panels.part(task, parts), destination);
    } else {
      multiply(own, all_rows.part(task, row_tasks), all_panels, destination);
    }
  });
}

}  // namespace strop::cpu::native
