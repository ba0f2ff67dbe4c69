#pragma once

#include <cstdint>
#include <span>

#include "cpu/providers/native/float32/panel_layout.h"

namespace strop::cpu::native {

/// `pack_weights`, for a micro-kernel that does not take floats as they are.
void pack_converted(const Routines& routines, const PanelLayout& layout,
                    std::span<const float* const> pieces, std::int64_t stride, float* packed);

}  // namespace strop::cpu::native
