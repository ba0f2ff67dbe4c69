#pragma once

#include "mcu/kernels/kernel.h"

namespace strop::mcu::classical {

/// Trees as a table of bytes, which a short loop walks.
Offer tree_table(const Node& node, const Core& core);

Offer coupling(const Node& node, const Core& core);

}  // namespace strop::mcu::classical
