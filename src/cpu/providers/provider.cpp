#include "cpu/providers/provider.h"

#include <algorithm>
#include <unordered_set>

#include "support/error.h"

namespace strop::cpu {

std::unique_ptr<Kernel> Provider::prepare_joined(const Nodes& /*nodes*/,
                                                 Resources& /*resources*/) const {
  fail_internally("a provider that joins its offers must prepare them");
}

Nodes concatenate(Nodes first, const Nodes& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

std::vector<const Value*> outside_inputs(const Nodes& nodes) {
  std::vector<const Value*> inputs;
  std::unordered_set<const Value*> seen;
  for (const Node* node : nodes) {
    for (const Value* input : node->inputs()) {
      if (seen.insert(input).second) inputs.push_back(input);
    }
    seen.insert(node->outputs().begin(), node->outputs().end());
  }
  return inputs;
}

}  // namespace strop::cpu
