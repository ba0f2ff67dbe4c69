#pragma once

#include "ir/node.h"

namespace strop::cpu::native {

/// Whether it is int8 or int16 with one scale, which is what the kernels here read and write.
inline bool is_quantized_data(const Value& value) {
  const TensorType& type = value.type();
  return (type.dtype == DType::Int8 || type.dtype == DType::Int16) && type.is_quantized() &&
         !type.quantization->is_per_channel();
}

inline bool maps_quantized_data(const Node& node) {
  return !node.inputs().empty() && is_quantized_data(node.input(0)) &&
         is_quantized_data(node.output());
}

/// The same, from one type to itself.
inline bool keeps_quantized_type(const Node& node) {
  return maps_quantized_data(node) && node.input(0).dtype() == node.output().dtype();
}

inline int element_bytes(const Value& value) { return static_cast<int>(size_of(value.dtype())); }

}  // namespace strop::cpu::native
