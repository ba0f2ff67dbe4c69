#include "formats/onnx/cut.h"

namespace strop::formats::onnx {
namespace {

void collect_layers(const OnnxNode& node, std::vector<std::string>& layers) {
  layers.push_back(node.name);
  for (const OnnxGraph* graph : subgraphs_of(node)) {
    for (const OnnxNode& inner : graph->nodes) collect_layers(inner, layers);
  }
}

}  // namespace

Dataflow dataflow_of(const OnnxGraph& graph) {
  Dataflow flow = {.inputs = graph.inputs};
  for (const OnnxNode& node : graph.nodes) {
    Step& step = flow.steps.emplace_back(Step{.writes = node.outputs});
    collect_layers(node, step.layers);
    for (const std::string_view name : names_read_by(node)) step.reads.emplace_back(name);
    std::erase(step.reads, "");
    std::erase(step.writes, "");
  }
  for (const std::string& name : graph.outputs) flow.outputs.push_back({name, name});
  return flow;
}

void cut_graph(OnnxGraph& graph, ReadOptions& options) {
  const Cut cut = cut_at(dataflow_of(graph), options.outputs);
  cut.drop_steps_from(graph.nodes);
  cut.drop_inputs_from(graph.inputs, options);
  graph.outputs.clear();
  for (const auto& [name, tensor] : cut.outputs) {
    if (name != tensor) graph.nodes.push_back({name, "Identity", {tensor}, {name}});
    graph.outputs.push_back(name);
  }
}

}  // namespace strop::formats::onnx
