// A loop fills a tensor by cutting it around a row and joining it again, or by appending to it.
// Unrolled, that copies the whole tensor in each step.

#include <algorithm>
#include <ranges>
#include <unordered_set>

#include "ir/builder.h"
#include "ir/ops/movement.h"
#include "passes/match.h"
#include "passes/passes.h"

namespace strop::passes {
namespace {

// The positions from `start` up to `end` of `value`, along the axis of the concatenations.
struct Stretch {
  Value* value;
  std::int64_t start;
  std::int64_t end;
};

// What `part` is cut from, or else all of it.
Stretch stretch_of(Value& part, int axis) {
  const std::int64_t size = part.shape()[axis];
  const Node* slice = produced_by<Slice>(part);
  if (slice == nullptr) return {&part, 0, size};
  Slice along_axis = Slice::whole(slice->input(0).shape());
  const std::int64_t start = slice->as<Slice>().ranges[axis].start;
  along_axis.ranges[axis] = {start, size};
  if (along_axis != slice->as<Slice>()) return {&part, 0, size};
  return {&slice->input(0), start, start + size};
}

// The concatenation along the same axis that only `concat` reads, whole or in slices.
const Node* earlier_version(const Node& concat) {
  const auto only_feeds_concat = [&](const Node* reader) {
    return reader == &concat ||
           (reader->is<Slice>() && reader->output().sole_consumer() == &concat);
  };
  for (Value* part : concat.inputs()) {
    const Value& whole = *stretch_of(*part, concat.as<Concat>().axis).value;
    const Node* earlier = whole.producer();
    if (earlier != nullptr && earlier->op() == concat.op() && !whole.is_result() &&
        std::ranges::all_of(whole.consumers(), only_feeds_concat)) {
      return earlier;
    }
  }
  return nullptr;
}

// The pieces of the result of `last` in their order, followed back through its `versions`. Empty if
// the steps write in an order that makes this take more than linear time.
std::vector<Stretch> pieces_of(const Node& last, const std::unordered_set<const Node*>& versions) {
  constexpr std::int64_t kMostVisitsPerVersion = 64;
  std::int64_t visits_left = kMostVisitsPerVersion * std::ssize(versions);
  const int axis = last.as<Concat>().axis;
  std::vector<Stretch> pieces;
  std::vector<Stretch> pending = {stretch_of(last.output(), axis)};
  while (!pending.empty()) {
    const Stretch wanted = pending.back();
    pending.pop_back();
    if (!versions.contains(wanted.value->producer())) {
      pieces.push_back(wanted);
      continue;
    }
    std::int64_t end = wanted.value->shape()[axis];
    for (Value* part : wanted.value->producer()->inputs() | std::views::reverse) {
      if (--visits_left < 0) return {};
      const std::int64_t start = end - part->shape()[axis];
      Stretch source = stretch_of(*part, axis);
      source.start += std::max<std::int64_t>(wanted.start - start, 0);
      source.end -= std::max<std::int64_t>(end - wanted.end, 0);
      if (source.start < source.end) pending.push_back(source);
      end = start;
    }
  }
  return pieces;
}

}  // namespace

void join_overwrites(Graph& graph) {
  // Fewer are more likely a model's own structure than a loop, and cost little.
  constexpr size_t kFewestVersions = 3;
  std::unordered_set<const Node*> seen;
  const std::vector<Node*> concats = graph.nodes<Concat>();
  for (Node* last : concats | std::views::reverse) {
    std::unordered_set<const Node*> versions;
    for (const Node* each = last; each && seen.insert(each).second; each = earlier_version(*each)) {
      versions.insert(each);
    }
    if (versions.size() < kFewestVersions) continue;

    const int axis = last->as<Concat>().axis;
    const Builder builder(graph, *last);
    std::vector<Value*> parts;
    for (const auto& [value, start, end] : pieces_of(*last, versions)) {
      parts.push_back(&builder.slice(*value, axis, start, end - start));
    }
    if (!parts.empty()) graph.replace_uses(last->output(), builder.concat(parts, axis));
  }
  graph.remove_dead_nodes();
}

}  // namespace strop::passes
