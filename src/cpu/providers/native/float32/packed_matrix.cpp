#include "cpu/providers/native/float32/packed_matrix.h"

#include <vector>

#include "cpu/providers/native/simd/transpose.h"

namespace strop::cpu::native {

void pack_panel(const Routines& routines, const PanelLayout& layout, std::int64_t panel,
                const float* columns, std::span<const std::int32_t> pieces, std::int64_t stride,
                float* packed) {
  const std::int64_t count = layout.columns_of(panel).size();
  const std::int64_t width = layout.stride_of(panel);
  const std::int64_t piece_depth = layout.depth() / std::ssize(pieces);
  float* below_bias = packed + layout.offset_of(panel) + width;
  if (!layout.is_converted()) {
    for (const std::int32_t piece : pieces) {
      routines.transpose({columns + piece, stride, below_bias, width, count, piece_depth});
      below_bias += piece_depth * width;
    }
    return;
  }

  // The columns are converted as if they were rows, and then turned.
  std::vector<std::int32_t> starts;
  for (std::int64_t column = 0; column < count; ++column) {
    starts.push_back(static_cast<std::int32_t>(column * stride));
  }
  const std::int64_t steps = layout.steps();
  std::vector<float> words(count * steps);
  layout.microkernel().convert({.rows = static_cast<int>(count),
                                .input = columns,
                                .input_rows = starts.data(),
                                .segments = pieces.data(),
                                .segment_count = static_cast<int>(pieces.size()),
                                .depth = static_cast<int>(piece_depth),
                                .words = words.data(),
                                .steps = static_cast<int>(steps),
                                .row_words = steps});
  routines.transpose({words.data(), steps, below_bias, width, count, steps});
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
