#pragma once

#include "formats/lowering/operator_table.h"
#include "formats/lowering/tensor_lists.h"
#include "formats/onnx/call.h"

namespace strop::formats::onnx {

/// An operator that makes or reads a sequence of tensors, at positions known while reading.
struct SequenceOperator {
  std::string_view name;
  Value& (*lower)(Call& call, TensorLists& lists);
};

const OperatorTable<SequenceOperator>& sequence_operators();

}  // namespace strop::formats::onnx
