#include "formats/lowering/evaluator.h"

#include <algorithm>

#include "ir/limits.h"
#include "ir/ops/unsupported.h"
#include "reference/reference.h"
#include "support/text.h"

namespace strop::formats {

const Tensor* Evaluator::find(const Value& value) {
  // Depth first, without recursion: a chain may be as long as the model.
  std::vector<const Value*> pending = {&value};
  while (!pending.empty()) {
    const Value& next = *pending.back();
    if (is_settled(next)) {
      pending.pop_back();
      continue;
    }
    const size_t waiting = pending.size();
    for (const Value* input : next.producer()->inputs()) {
      if (!is_settled(*input)) pending.push_back(input);
    }
    if (pending.size() == waiting) settle(*next.producer());
  }
  return settled(value);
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

bool Evaluator::is_settled(const Value& value) const {
  return value.producer() == nullptr || results_.contains(&value);
}

const Tensor* Evaluator::settled(const Value& value) const {
  if (value.producer() == nullptr) return value.constant();
  const std::optional<Tensor>& result = results_.at(&value);
  return result ? &*result : nullptr;
}

void Evaluator::settle(const Node& node) {
  const auto is_known = [&](const Value* input) { return settled(*input) != nullptr; };
  for (const Value* output : node.outputs()) results_.emplace(output, std::nullopt);
  if (node.is<Unsupported>() || !std::ranges::all_of(node.inputs(), is_known)) return;
  if (const auto reason = reference::why_unsupported(node)) refuse("{}", *reason);

  for (const Value* output : node.outputs()) bytes_held_ += output->type().bytes();
  require(bytes_held_ <= 2 * limits::kMaxTensorBytes,
          "working out the model's shapes takes more than {}, which is the limit",
          format_bytes(2 * limits::kMaxTensorBytes));

  Tensors inputs;
  for (const Value* input : node.inputs()) inputs.push_back(*settled(*input));
  Tensors outputs = reference::evaluate(node, inputs);
  for (size_t i = 0; i < outputs.size(); ++i) results_[&node.output(i)] = std::move(outputs[i]);
}

}  // namespace strop::formats
