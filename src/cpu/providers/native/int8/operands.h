#pragma once

#include "ir/node.h"

namespace strop::cpu::native {

/// Whether it is int8 with one scale, which is what the int8 kernels read and write.
inline bool is_int8_data(const Value& value) {
  const TensorType& type = value.type();
  return type.dtype == DType::Int8 && type.is_quantized() && !type.quantization->is_per_channel();
}

inline bool maps_int8_to_int8(const Node& node) {
  return !node.inputs().empty() && is_int8_data(node.input(0)) && is_int8_data(node.output());
}

}  // namespace strop::cpu::native
