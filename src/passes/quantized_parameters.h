#pragma once

#include "ir/node.h"

namespace strop::passes {

/// The int8 weights and, if it has one, the int32 bias of a float layer whose weights are
/// dequantized constants. Empty unless each output channel's weights are exactly int8 multiples of
/// one scale, and the bias is constant and fits.
Tensors quantized_parameters(const Node& layer, float input_scale);

}  // namespace strop::passes
