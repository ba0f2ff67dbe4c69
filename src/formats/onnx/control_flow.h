#pragma once

// The operators that hold graphs. Loops are unrolled, and the passes find recurrent cells in them.

#include "formats/lowering/operator_table.h"
#include "formats/onnx/translator.h"

namespace strop::formats::onnx {

struct ControlOperator {
  std::string_view name;
  Bindings (*lower)(const OnnxNode& node, Call& call, Translator& translator);
};

const OperatorTable<ControlOperator>& control_operators();

}  // namespace strop::formats::onnx
