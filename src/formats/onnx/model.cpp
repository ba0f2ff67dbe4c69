#include "formats/onnx/model.h"

#include <algorithm>
#include <unordered_set>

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

std::vector<std::string_view> names_read_by(const OnnxNode& node) {
  std::vector<std::string_view> names(node.inputs.begin(), node.inputs.end());
  for (const OnnxGraph* graph : subgraphs_of(node)) {
    const std::vector<std::string_view> defined = names_defined_in(*graph);
    const std::unordered_set<std::string_view> local(defined.begin(), defined.end());
    const auto is_outer = [&](std::string_view name) { return !local.contains(name); };
    for (const OnnxNode& inner : graph->nodes) {
      std::ranges::copy_if(names_read_by(inner), std::back_inserter(names), is_outer);
    }
    std::ranges::copy_if(graph->outputs, std::back_inserter(names), is_outer);
  }
  return names;
}

}  // namespace strop::formats::onnx
