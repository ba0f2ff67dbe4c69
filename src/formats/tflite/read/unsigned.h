#pragma once

// TFLite Micro's front end for sound passes uint32 and uint64 between its operators. Inside a graph
// they are the signed integers with the same bits. As an input or an output, a uint32 is the int64
// with its value.

#include <string_view>

#include "formats/tflite/read/operation.h"

namespace strop::formats::tflite {

/// Fails if the operator has an unsigned tensor, and would take its bits for a signed number.
void refuse_unsigned_arithmetic(const Operation& op, std::string_view name);

/// The type of `tensor` as an input or output of the graph.
TensorType port_type_of(const fb::Tensor& tensor);

/// `value` as a port has it, from how `tensor` is held, or the other way around.
Value& across_port(const Builder& builder, Value& value, const fb::Tensor& tensor);

}  // namespace strop::formats::tflite
