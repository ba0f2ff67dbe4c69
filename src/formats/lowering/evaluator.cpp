#include "formats/lowering/evaluator.h"

#include <algorithm>
#include <unordered_set>

#include "ir/ops/unsupported.h"
#include "reference/reference.h"

namespace strop::formats {
namespace {

// The nodes that `value` depends on, producers first, up to those in `done`. There is no recursion,
// since a chain may be as long as the model.
template <typename Map>
std::vector<const Node*> ancestors_not_in(const Map& done, const Value& value) {
  std::vector<const Node*> order;
  std::unordered_set<const Node*> seen;
  std::vector<std::pair<const Node*, size_t>> path;  // Each with the next input to follow.
  const auto follow = [&](const Node* node) {
    if (node != nullptr && !done.contains(node) && seen.insert(node).second)
      path.emplace_back(node, 0);
  };
  follow(value.producer());
  while (!path.empty()) {
    auto& [node, next] = path.back();
    if (next < node->inputs().size()) {
      follow(node->input(next++).producer());
    } else {
      order.push_back(node);
      path.pop_back();
    }
  }
  return order;
}

}  // namespace

const Tensor* Evaluator::find(const Value& value) {
  if (!is_known(value)) return nullptr;
  const std::vector<const Node*> nodes = ancestors_not_in(results_, value);
  for (const Node* node : nodes) demands_.add(*node);
  demands_.check();
  for (const Node* node : nodes) evaluate(*node);
  return result_of(value);
}

const Tensor& Evaluator::get(const Value& value, std::string_view what) {
  const Tensor* tensor = find(value);
  if (tensor == nullptr) {
    throw NotKnown(fmt::format(
        "it needs its {} before the model runs. If that comes from an input, give it with --const",
        what));
  }
  return *tensor;
}

bool Evaluator::is_known(const Value& value) {
  const auto verdict = [&](const Value* each) {
    return each->producer() != nullptr ? is_known_.at(each->producer())
                                       : each->constant() != nullptr;
  };
  for (const Node* node : ancestors_not_in(is_known_, value)) {
    is_known_.emplace(node,
                      !node->is<Unsupported>() && std::ranges::all_of(node->inputs(), verdict));
  }
  return verdict(&value);
}

const Tensor* Evaluator::result_of(const Value& value) const {
  const Node* node = value.producer();
  if (node == nullptr) return value.constant();
  return &results_.at(node)[std::ranges::find(node->outputs(), &value) - node->outputs().begin()];
}

void Evaluator::evaluate(const Node& node) {
  if (const auto reason = reference::why_unsupported(node)) refuse("{}", *reason);
  Tensors inputs;
  for (const Value* input : node.inputs()) inputs.push_back(*result_of(*input));
  results_.emplace(&node, reference::evaluate(node, inputs));
}

}  // namespace strop::formats
