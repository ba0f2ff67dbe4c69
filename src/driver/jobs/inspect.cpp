#include "driver/jobs/inspect.h"

#include <unordered_set>

#include "ir/print.h"
#include "runs/record.h"
#include "support/progress.h"

namespace strop::driver {
namespace {

std::int64_t constant_bytes(const Graph& graph) {
  std::unordered_set<const Value*> seen;
  std::int64_t bytes = 0;
  for (const Node* node : graph.nodes()) {
    for (const Value* input : node->inputs()) {
      if (input->constant() != nullptr && seen.insert(input).second) bytes += input->type().bytes();
    }
  }
  return bytes;
}

}  // namespace

Inspection inspect(const Build& build) {
  const Graph& graph = build.deployment().graph();
  Inspection inspection = {.model = build.model().name,
                           .target = build.target_name(),
                           .signature = build.model().signature.key,
                           .classes = build.model().signature.classes,
                           .stream = build.model().stream,
                           .macs = build.model().macs,
                           .weight_bytes = constant_bytes(graph),
                           .unsupported = build.unsupported(),
                           .quantization = build.model().quantization(),
                           .graph = to_string(graph)};
  for (const Value* input : graph.inputs()) {
    inspection.inputs.push_back({input->name(), input->type()});
  }
  for (const GraphOutput& output : graph.outputs()) {
    inspection.outputs.push_back({output.name, output.value->type()});
  }
  for (const State& state : graph.states()) {
    inspection.states.push_back({state.current->name(), state.current->type()});
  }
  for (const Node* node : graph.nodes()) ++inspection.operators[std::string(node->op().name())];

  if (inspection.unsupported.empty()) {
    inspection.schedule = build.executable()->schedule();
    runs::record_if_comparing(inspection.model, inspection.target, *inspection.schedule, graph,
                              inspection.quantization);
  }
  clear_progress();
  return inspection;
}

}  // namespace strop::driver
