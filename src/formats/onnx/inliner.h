#pragma once

#include "formats/onnx/model.h"

namespace strop::formats::onnx {

/// One that the model defines for itself.
struct OnnxFunction {
  OnnxGraph body;
  Attributes defaults;
};

/// By `OnnxNode::op`.
using OnnxFunctions = std::unordered_map<std::string, OnnxFunction>;

/// Puts a function's nodes in the place of each call. The tensors inside functions and subgraphs
/// get new names, so that a name stands for one tensor in the whole model. Fails on recursion.
void inline_functions(OnnxGraph& graph, const OnnxFunctions& functions);

}  // namespace strop::formats::onnx
