#include "formats/onnx/model.h"

namespace strop::formats::onnx {

std::vector<const OnnxGraph*> subgraphs_of(const OnnxNode& node) {
  std::vector<const OnnxGraph*> graphs;
  for (const auto& [name, attribute] : node.attributes) {
    if (const auto* graph = std::get_if<Subgraph>(&attribute)) graphs.push_back(graph->get());
  }
  return graphs;
}

std::vector<std::string_view> names_defined_in(const OnnxGraph& graph) {
  std::vector<std::string_view> names(graph.inputs.begin(), graph.inputs.end());
  for (const auto& [name, initializer] : graph.initializers) names.emplace_back(name);
  for (const OnnxNode& node : graph.nodes) {
    names.insert(names.end(), node.outputs.begin(), node.outputs.end());
  }
  return names;
}

}  // namespace strop::formats::onnx
