#include "target/step.h"

#include <algorithm>
#include <unordered_set>

#include "ir/node.h"

namespace strop {

Step make_step(const std::string& implementation, std::span<const Node* const> nodes) {
  Step step = {.name = implementation + ":" + nodes.front()->name(),
               .implementation = implementation};
  if (nodes.size() > 1) step.name += "+" + std::to_string(nodes.size() - 1);

  const std::unordered_set<const Node*> members(nodes.begin(), nodes.end());
  const auto is_outside = [&](const Node* node) { return !members.contains(node); };
  std::unordered_set<const Value*> seen_inputs;
  std::unordered_set<std::string> seen_sources;
  for (const Node* node : nodes) {
    step.nodes.push_back(node->name());
    step.kinds.emplace_back(node->op().name());
    step.macs += node->macs();
    for (const std::string& source : node->origin().sources) {
      if (seen_sources.insert(source).second) step.sources.push_back(source);
    }
    for (const Value* input : node->inputs()) {
      step.is_float |= input->type().is_float();
      if (is_outside(input->producer()) && seen_inputs.insert(input).second) {
        step.inputs.push_back(input->shape());
      }
    }
    for (const Value* output : node->outputs()) {
      step.is_float |= output->type().is_float();
      if (output->is_result() || std::ranges::any_of(output->consumers(), is_outside)) {
        step.outputs.push_back(output->shape());
      }
    }
  }
  return step;
}

}  // namespace strop
