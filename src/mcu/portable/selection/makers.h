#pragma once

#include "mcu/kernels/kernel.h"

namespace strop::mcu::selection {

Offer top_k(const Node& node, const Core& core);
Offer non_max_suppression(const Node& node, const Core& core);
Offer detect(const Node& node, const Core& core);

}  // namespace strop::mcu::selection
