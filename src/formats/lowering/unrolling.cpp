#include "formats/lowering/unrolling.h"

#include <algorithm>
#include <unordered_set>

#include "ir/allowance.h"
#include "ir/ops/movement.h"
#include "support/text.h"

namespace strop::formats {
namespace {

// Constants in range stay as they are, so that they can still be folded.
bool has_safe_indices(const Node& node) {
  const auto* gather = node.get_if<Gather>();
  const Tensor* indices = node.inputs().back()->constant();
  if (gather == nullptr || indices == nullptr) return false;
  const std::int64_t size = node.input(0).shape()[gather->axis];
  return std::ranges::all_of(indices->to_integers(), [&](std::int64_t index) {
    return index >= gather->lowest_index(size) && index < size;
  });
}

// LiteRT fails on an integer division by zero.
bool may_divide_by_zero(const Node& node) {
  using enum Binary::Kind;
  if (node.op() != Binary{Div} && node.op() != Binary{Mod} && node.op() != Binary{FloorMod}) {
    return false;
  }
  const Value& divisor = node.input(1);
  return !divisor.type().is_real() && divisor.constant() == nullptr;
}

// If the last input of `node` can fail a run, a number for it that cannot.
std::optional<double> harmless_last_input(const Node& node) {
  if (node.access().control == Access::Control::IndicesLast && !has_safe_indices(node)) return 0;
  if (may_divide_by_zero(node)) return 1;
  return std::nullopt;
}

}  // namespace

Nesting::Nesting(int& depth) : depth_(depth) {
  check(depth_ + 1);
  ++depth_;
}

void Nesting::check(int depth) {
  if (depth <= kMaxNesting) return;
  limits::exceed(
      "its loops, branches and functions nest more than {} deep, which is the limit. Export it "
      "with fewer levels",
      kMaxNesting);
}

Nesting Unrolling::enter(size_t operators, size_t ports) {
  operators_ += std::max<size_t>(operators, 1);
  limits::check_node_count(operators_);
  Allowance::spend(ports * sizeof(Value));
  return Nesting(depth_);
}

void Unrolling::reach_step(std::int64_t steps) {
  has_loops_ = true;
  if (steps <= kMaxLoopSteps) return;
  limits::exceed(
      "the loop takes more than {} steps, which is the limit. Use a shorter sequence, or export "
      "one step and carry its state with --state",
      with_commas(kMaxLoopSteps));
}

std::optional<bool> known_truth(const Value& condition, Evaluator& evaluator) {
  require(condition.type().elements() == 1 && condition.dtype() == DType::Bool,
          "its condition is not a single bool");
  const Tensor* known = evaluator.find(condition);
  return known != nullptr ? std::optional(known->to_integers().front() != 0) : std::nullopt;
}

Fork::Fork(Term condition)
    : condition_(condition.reshape({})),
      first_value_id_(static_cast<int>(condition.emitter().builder().graph().value_count())) {}

Terms Fork::join(const Terms& taken, const Terms& other, const TensorLists& lists) const {
  require(taken.size() == other.size(), "its branches give {} and {} results", taken.size(),
          other.size());
  for (size_t i = 0; i < taken.size(); ++i) {
    const bool is_list = lists.is_list(taken[i].value()) || lists.is_list(other[i].value());
    if (is_list && &taken[i].value() != &other[i].value()) {
      refuse("its branches give different lists of tensors. {}", kPinTheCondition);
    }
    const TensorType& first = taken[i].value().type();
    const TensorType& second = other[i].value().type();
    if (first == second) continue;
    refuse("its branches give {} and {}, but a result must have one type and shape. {}",
           to_string(first), to_string(second), kPinTheCondition);
  }
  guard_side(taken, true);
  guard_side(other, false);

  Terms results;
  for (size_t i = 0; i < taken.size(); ++i) {
    const bool is_shared = &taken[i].value() == &other[i].value();
    results.push_back(is_shared ? taken[i] : where(condition_, taken[i], other[i]));
  }
  return results;
}

void Fork::guard_side(const Terms& results, bool runs_if) const {
  std::vector<Value*> pending;
  for (const Term result : results) pending.push_back(&result.value());
  std::unordered_set<const Node*> seen = {nullptr};
  while (!pending.empty()) {
    const Value& value = *pending.back();
    pending.pop_back();
    Node* node = value.producer();
    if (value.id() < first_value_id_ || !seen.insert(node).second) continue;
    pending.insert(pending.end(), node->inputs().begin(), node->inputs().end());
    const std::optional<double> harmless = harmless_last_input(*node);
    if (!harmless) continue;

    const Emitter before(Builder(condition_.emitter().builder().graph(), *node));
    const Term condition = before.term(condition_.value());
    const Term given = before.term(*node->inputs().back());
    const Term idle = given.scalar(*harmless);
    const Term guarded = runs_if ? where(condition, given, idle) : where(condition, idle, given);
    node->set_input(node->inputs().size() - 1, guarded.value());
  }
}

}  // namespace strop::formats
