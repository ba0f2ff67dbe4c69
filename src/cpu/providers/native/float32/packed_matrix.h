#pragma once

#include <cstdint>
#include <span>

#include "cpu/providers/native/float32/panel_layout.h"

namespace strop::cpu::native {

/// Fills one panel, for the layout's micro-kernel, from columns that lie `stride` apart. Each is
/// made of equally long pieces, at these offsets. Only for a converted layout does this allocate.
void pack_panel(const Routines& routines, const PanelLayout& layout, std::int64_t panel,
                const float* columns, std::span<const std::int32_t> pieces, std::int64_t stride,
                float* packed);

/// Fills `depths` of every float32 panel from a matrix whose rows, `stride` apart, are the columns.
void pack_columns(const Routines& routines, const PanelLayout& layout, const float* matrix,
                  std::int64_t stride, Range depths, float* packed);

/// Fills every float32 panel from a matrix of `depth` rows, `stride` apart. It may read a vector
/// past them.
void pack_rows(const Routines& routines, const PanelLayout& layout, const float* matrix,
               std::int64_t stride, float* packed);

/// Null stands for zeros.
void pack_bias(const PanelLayout& layout, const float* bias, float* packed);

}  // namespace strop::cpu::native
