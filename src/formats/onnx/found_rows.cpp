#include "formats/onnx/found_rows.h"

#include <algorithm>

#include "formats/lowering/indexing.h"
#include "formats/onnx/operators/operators.h"
#include "ir/ops/movement.h"

namespace strop::formats::onnx {
namespace {

[[noreturn]] void refuse_found_rows() {
  refuse(
      "its input has a row for each box that suppression keeps, and it does not work row by row");
}

// Whether each row of the node's result comes from the same row of the inputs that `is_found`.
bool works_row_by_row(const Node& node, const std::function<bool(const Value*)>& is_found) {
  using enum Access::Pattern;
  const Value& result = node.output();
  if (node.outputs().size() != 1 || result.rank() == 0) return false;
  const Access access = node.access();
  const bool spares_rows = std::ranges::count(access.axes, 0) == 0;
  if (const auto* gather = node.get_if<Gather>(); gather != nullptr && is_found(&node.input(1))) {
    return gather->axis == 0 && !is_found(&node.input(0));
  }
  if (const auto* slice = node.get_if<Slice>()) {
    return slice->ranges[0].start == 0 && slice->ranges[0].step == 1;
  }
  if (const auto* transpose = node.get_if<Transpose>()) return transpose->permutation[0] == 0;
  if (node.is<Concat>()) return spares_rows && std::ranges::all_of(node.inputs(), is_found);
  if (access.pattern == Elementwise) {
    return std::ranges::all_of(node.inputs(), [&](const Value* input) {
      const bool has_rows = input->rank() == result.rank();
      return is_found(input) ? has_rows && input->shape()[0] == result.shape()[0]
                             : !has_rows || input->shape()[0] == 1;
    });
  }
  const bool is_local = access.pattern == View || access.pattern == AlongAxes ||
                        access.pattern == Reduction || access.pattern == Lookup;
  return is_local && spares_rows && std::ranges::none_of(node.inputs().subspan(1), is_found) &&
         node.input(0).shape()[0] == result.shape()[0];
}

// Lowering resolves a negative position against the most rows that there can be.
bool counts_rows_from_end(const OnnxNode& node, Call& call) {
  if (node.op != "Slice") return false;
  const Shape starts = call.integers_or_input("starts", 1).value();
  const Shape ends = call.integers_or_input("ends", 2).value();
  const Shape axes = call.integers_or_input("axes", 3).value_or(first_axes(std::ssize(starts)));
  for (size_t i = 0; i < axes.size(); ++i) {
    if (call.input().resolve(axes[i]) == 0 && std::min(starts[i], ends[i]) < 0) return true;
  }
  return false;
}

}  // namespace

Value* FoundRows::count_of(const Value* value) const {
  const auto found = counts_.find(value);
  return found != counts_.end() ? found->second : nullptr;
}

// Walks back through the nodes that one operator was lowered to.
Value* FoundRows::trace(const Value& value, std::span<Value* const> inputs) {
  const Node* node = value.producer();
  if (node == nullptr || counts_.contains(&value) || std::ranges::count(inputs, &value) > 0) {
    return count_of(&value);
  }
  Value* count = nullptr;
  for (const Value* input : node->inputs()) {
    Value* own = trace(*input, inputs);
    if (count != nullptr && own != nullptr && own != count) refuse_found_rows();
    if (own != nullptr) count = own;
  }
  const auto is_found = [&](const Value* input) { return count_of(input) != nullptr; };
  if (count != nullptr && !works_row_by_row(*node, is_found)) refuse_found_rows();
  return counts_[&value] = count;
}

Terms FoundRows::follow(const OnnxNode& node, Call& call, Terms results) {
  const std::span<Value* const> inputs = call.values();
  if (node.op == "NonMaxSuppression") {
    refuse_any(inputs);
    const Term is_found = results[0].at(1, 0) > -1;
    // Spare rows then name the first box, so that looking them up cannot fail.
    results[0] = results[0].apply(Binary::Kind::Max, 0);
    counts_[&results[0].value()] =
        &is_found.cast(DType::Int64).reduce(Reduce::Kind::Sum, {0}).value();
  } else if (is_in_any(inputs)) {
    if (counts_rows_from_end(node, call)) refuse_found_rows();
    for (const Term result : results) {
      // A result that does not depend on the rows, such as a shape, depends on their number.
      if (trace(result.value(), inputs) == nullptr) refuse_found_rows();
    }
  }
  return results;
}

bool FoundRows::is_in_any(std::span<Value* const> values) const {
  return std::ranges::any_of(values,
                             [&](const Value* value) { return count_of(value) != nullptr; });
}

void FoundRows::refuse_any(std::span<Value* const> values) const {
  if (is_in_any(values)) refuse_found_rows();
}

std::map<std::string, std::string> FoundRows::add_counts(Graph& graph) const {
  std::map<std::string, std::string> names;
  std::map<std::pair<const Value*, std::int64_t>, std::string> added;
  for (size_t i = 0, given = graph.outputs().size(); i < given; ++i) {
    const auto [name, value] = graph.outputs()[i];
    if (count_of(value) == nullptr) continue;
    const Emitter emitter(Builder(graph, {name + ".rows", {name}}));
    const Term rows = emitter.term(*value).without_scale();
    const Term count = emitter.term(*count_of(value));
    const Term is_found = counting_to(emitter, rows.size(0)).along(0, rows) < count;
    graph.set_output(i, where(is_found, rows, rows.scalar(0)).value());

    const auto [entry, is_new] = added.try_emplace({&count.value(), rows.size(0)}, name + "_count");
    names[name] = entry->second;
    if (!is_new) continue;
    graph.add_output(entry->second,
                     count.apply(Binary::Kind::Min, static_cast<double>(rows.size(0))).value());
  }
  return names;
}

}  // namespace strop::formats::onnx
