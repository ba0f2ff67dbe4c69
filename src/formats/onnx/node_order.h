#pragma once

#include "formats/onnx/model.h"

namespace strop::formats::onnx {

/// Moves each node behind those whose results it or its subgraphs read, and otherwise keeps the
/// order. ONNX demands this of a file, but onnxruntime does not, and its own tools break the rule.
/// Fails on a cycle.
void sort_nodes(std::vector<OnnxNode>& nodes);

}  // namespace strop::formats::onnx
