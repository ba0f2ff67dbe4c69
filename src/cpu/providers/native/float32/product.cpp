#include "cpu/providers/native/float32/product.h"

#include "cpu/providers/native/float32/run_mapper.h"
#include "cpu/providers/native/simd/gemm.h"

namespace strop::cpu::native {
namespace {

void apply_function(const Routines& routines, const Destination& destination,
                    std::span<const std::int32_t> offsets, Range columns) {
  RunMapper mapper(routines, destination.epilogue);
  if (destination.plane_stride == 0) {
    for (const std::int32_t offset : offsets) {
      mapper.add(destination.data + offset + columns.begin, columns.size());
    }
    return;
  }
  for (std::int64_t plane = 0; plane * routines.lanes < columns.size(); ++plane) {
    float* data = destination.data + plane * destination.plane_stride;
    for (const std::int32_t offset : offsets) mapper.add(data + offset, routines.lanes);
  }
}

// An odd number of cache lines keeps the rows in different sets of the cache.
std::int64_t narrowed_row_words(const PanelLayout& layout) {
  constexpr std::int64_t kCacheLineWords = 16;
  return (ceil_div(layout.steps(), kCacheLineWords) | 1) * kCacheLineWords;
}

// Rounds the call's rows, which start at `input_rows`, and points it to the result.
void narrow_rows(const Product& product, GemmCall& call, std::int32_t* input_rows) {
  static constexpr std::int32_t kOneSegment = 0;
  const std::int64_t row_words = narrowed_row_words(product.layout);
  product.routines.narrow_to_bfloat16({call.rows, call.input, input_rows, call.segments,
                                       call.segment_count, call.depth, product.narrowed,
                                       row_words});
  PixelGrid{.pixel_step = row_words}.list({0, call.rows}, input_rows);
  call.input = product.narrowed;
  call.segments = &kOneSegment;
  call.segment_count = 1;
  call.depth = static_cast<int>(product.layout.steps());
}

std::int64_t in_whole_tiles(const PanelLayout& layout, std::int64_t rows) {
  return std::min(round_up(rows, layout.tile_rows()), kMaxRowBlock);
}

void multiply_block(const Product& product, Range rows, Range panels,
                    const Destination& destination) {
  std::int32_t input_rows[kMaxRowBlock];
  std::int32_t output_rows[kMaxRowBlock];
  product.source.grid.list(rows, input_rows);
  destination.grid.list(rows, output_rows);

  const PanelLayout& layout = product.layout;
  const Epilogue& epilogue = destination.epilogue;
  const int lanes = product.routines.lanes;
  const bool is_planar = destination.plane_stride != 0;
  const auto segment_count = static_cast<int>(product.source.segments.size());
  GemmCall call = {.rows = static_cast<int>(rows.size()),
                   .input = product.input,
                   .input_rows = input_rows,
                   .segments = product.source.segments.data(),
                   .segment_count = segment_count,
                   .depth = static_cast<int>(layout.depth()) / segment_count,
                   .output_rows = output_rows,
                   .vector_stride = is_planar ? destination.plane_stride : lanes,
                   .bounds = epilogue.bounds,
                   .sum_bounds = epilogue.sum_bounds};
  if (layout.is_bfloat16()) narrow_rows(product, call, input_rows);
  const auto gemm = layout.is_bfloat16() ? product.routines.gemm_bfloat16 : product.routines.gemm;
  const Range all_columns = layout.columns_of(panels);
  for (std::int64_t panel = panels.begin; panel < panels.end; ++panel) {
    const Range columns = layout.columns_of(panel);
    call.panel = product.packed + layout.offset_of(panel);
    call.columns = static_cast<int>(is_planar ? layout.stride_of(panel) : columns.size());
    call.output = destination.data +
                  (is_planar ? (columns.begin - all_columns.begin) / lanes * call.vector_stride
                             : columns.begin);
    if (destination.addend != nullptr) call.addend = destination.addend + columns.begin;
    gemm(call);
  }

  if (epilogue.function) {
    apply_function(product.routines, destination, std::span(output_rows, rows.size()), all_columns);
  }
}

}  // namespace

void PixelGrid::list(Range pixels, std::int32_t* offsets) const {
  std::int64_t x = pixels.begin % width;
  std::int64_t y = pixels.begin / width % height;
  std::int64_t image = pixels.begin / width / height;
  for (std::int64_t left = pixels.size(); left > 0; x = 0) {
    const std::int64_t count = std::min(left, width - x);
    const std::int64_t first = origin + image * image_step + y * row_step + x * pixel_step;
    for (std::int64_t i = 0; i < count; ++i) {
      *offsets++ = static_cast<std::int32_t>(first + i * pixel_step);
    }
    left -= count;
    if (++y == height) {
      y = 0;
      ++image;
    }
  }
}

std::int64_t row_block_for(const PanelLayout& layout) {
  constexpr std::int64_t kCachedFloats = 48 << 10;
  constexpr std::int64_t kFewestRows = 56;
  const std::int64_t fitting = kCachedFloats / (layout.depth() + layout.columns());
  return std::clamp(fitting, kFewestRows, kMaxRowBlock);
}

std::int64_t narrowing_floats(const PanelLayout& layout, std::int64_t rows) {
  if (!layout.is_bfloat16()) return 0;
  return std::min(rows, in_whole_tiles(layout, row_block_for(layout))) * narrowed_row_words(layout);
}

void multiply(const Product& product, Range rows, Range panels, const Destination& destination) {
  // Blocks are equal, and whole tiles but for the last.
  const std::int64_t blocks = ceil_div(rows.size(), row_block_for(product.layout));
  if (blocks <= 0) return;
  const std::int64_t block = in_whole_tiles(product.layout, ceil_div(rows.size(), blocks));
  for (std::int64_t row = rows.begin; row < rows.end; row += block) {
    multiply_block(product, rows.within({row, row + block}), panels, destination);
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
    if (layout.is_bfloat16()) own.narrowed += thread * narrowing_floats(layout, rows);
    if (shares_panels) {
      multiply(own, all_rows, all_panels.part(task, parts), destination);
    } else {
      multiply(own, all_rows.part(task, row_tasks), all_panels, destination);
    }
  });
}

}  // namespace strop::cpu::native
