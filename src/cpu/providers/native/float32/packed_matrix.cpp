#include "cpu/providers/native/float32/packed_matrix.h"

#include <vector>

#include "cpu/providers/native/simd/transpose.h"

namespace strop::cpu::native {
namespace {

// The columns of each panel are converted as if they were rows, and then turned.
void pack_converted(const Routines& routines, const PanelLayout& layout,
                    std::span<const float* const> pieces, std::int64_t stride, float* packed) {
  std::vector<std::int32_t> segments;
  for (const float* piece : pieces) {
    segments.push_back(static_cast<std::int32_t>(piece - pieces[0]));
  }
  std::vector<std::int32_t> starts;
  for (std::int64_t column = 0; column < layout.columns_of(0).size(); ++column) {
    starts.push_back(static_cast<std::int32_t>(column * stride));
  }
  const std::int64_t steps = layout.steps();
  std::vector<float> words(starts.size() * steps);
  for (std::int64_t panel = 0; panel < layout.panels(); ++panel) {
    const Range columns = layout.columns_of(panel);
    const std::int64_t width = layout.stride_of(panel);
    layout.microkernel().convert({.rows = static_cast<int>(columns.size()),
                                  .input = pieces[0] + columns.begin * stride,
                                  .input_rows = starts.data(),
                                  .segments = segments.data(),
                                  .segment_count = static_cast<int>(segments.size()),
                                  .depth = static_cast<int>(layout.depth() / std::ssize(segments)),
                                  .words = words.data(),
                                  .steps = static_cast<int>(steps),
                                  .row_words = steps});
    routines.transpose({words.data(), steps, packed + layout.offset_of(panel) + width, width,
                        columns.size(), steps});
  }
}

}  // namespace

void pack_weights(const Routines& routines, const PanelLayout& layout,
                  std::span<const float* const> pieces, std::int64_t stride, float* packed) {
  if (layout.is_converted()) return pack_converted(routines, layout, pieces, stride, packed);
  const std::int64_t count = std::ssize(pieces);
  for (std::int64_t piece = 0; piece < count; ++piece) {
    pack_columns(routines, layout, pieces[piece], stride,
                 Range{0, layout.depth()}.part(piece, count), packed);
  }
}

void pack_columns(const Routines& routines, const PanelLayout& layout, const float* matrix,
                  std::int64_t stride, Range depths, float* packed) {
  for (std::int64_t panel = 0; panel < layout.panels(); ++panel) {
    const Range columns = layout.columns_of(panel);
    const std::int64_t width = layout.stride_of(panel);
    routines.transpose({matrix + columns.begin * stride, stride,
                        packed + layout.offset_of(panel) + (1 + depths.begin) * width, width,
                        columns.size(), depths.size()});
  }
}

void pack_rows(const Routines& routines, const PanelLayout& layout, const float* matrix,
               std::int64_t stride, float* packed) {
  for (std::int64_t panel = 0; panel < layout.panels(); ++panel) {
    const Range columns = layout.columns_of(panel);
    routines.copy_rows({matrix + columns.begin, stride,
                        packed + layout.offset_of(panel) + layout.stride_of(panel), layout.depth(),
                        columns.size()});
  }
}

void pack_bias(const PanelLayout& layout, const float* bias, float* packed) {
  for (std::int64_t panel = 0; panel < layout.panels(); ++panel) {
    const Range columns = layout.columns_of(panel);
    float* first_row = packed + layout.offset_of(panel);
    std::fill_n(first_row, layout.stride_of(panel), 0.0F);
    if (bias != nullptr) std::copy_n(bias + columns.begin, columns.size(), first_row);
  }
}

}  // namespace strop::cpu::native
