#pragma once

#include "formats/common/cut.h"
#include "formats/onnx/model.h"

namespace strop::formats::onnx {

Dataflow dataflow_of(const OnnxGraph& graph);

/// Makes `options.outputs` the graph's outputs, and drops the nodes and inputs that they do not
/// need.
void cut_graph(OnnxGraph& graph, ReadOptions& options);

}  // namespace strop::formats::onnx
