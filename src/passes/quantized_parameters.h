#pragma once

#include "ir/node.h"

namespace strop::passes {

/// The parameters under which int8 holds the same real numbers as `type`, if that has 8 bits.
std::optional<Quantization> int8_quantization(const TensorType& type);

/// The int8 weights and, if it has one, the int32 bias of a float layer whose weights are
/// dequantized 8-bit constants. Empty unless each output channel's weights have one scale, and the
/// bias is constant and fits.
Tensors quantized_parameters(const Node& layer, float input_scale);

}  // namespace strop::passes
