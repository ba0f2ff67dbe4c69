#pragma once

#include "mcu/kernels/kernel.h"

namespace strop::mcu::arm::dsp {

/// Trees as instructions: about three times as fast as their table, and up to twice its size.
Offer tree_code(const Node& node, const Core& core);

}  // namespace strop::mcu::arm::dsp
