#include "mcu/plan/states.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "ir/builder.h"
#include "ir/logits.h"
#include "ir/ops/binary.h"
#include "ir/ops/front_end.h"
#include "ir/ops/movement.h"
#include "ir/ops/svdf.h"
#include "mcu/kernels/copy.h"

namespace strop::mcu {
namespace {

Value& copy_of(Graph& graph, Value& value, const std::string& name) {
  return Builder(graph, Origin{name}).add(Copy{}, {&value});
}

// By the root of each value: how many of `nodes` have run once its last reader has.
std::unordered_map<const Value*, size_t> last_reads_of(const std::vector<Node*>& nodes) {
  std::unordered_map<const Value*, size_t> last_reads;
  for (size_t place = 0; place < nodes.size(); ++place) {
    if (only_renames(*nodes[place])) continue;
    for (const Value* input : nodes[place]->inputs()) last_reads[&root_of(*input)] = place + 1;
  }
  return last_reads;
}

// Whether the node's kernels read each element of `state` before they write `next` there.
bool may_update(const Node& node, const Value& next, const Value& state) {
  if (!node.is<Svdf>() && !node.is<SpectralSubtraction>()) return node.is<Binary>();
  return &next == &node.output(1) && std::ranges::all_of(node.inputs(), [&](const Value* input) {
    return (&root_of(*input) == &state) == (input == &node.input(1));
  });
}

}  // namespace

bool may_fail(const Graph& graph) {
  return std::ranges::any_of(graph.nodes<Gather>(),
                             [](const Node* node) { return node->input(1).constant() == nullptr; });
}

void add_copies(Graph& graph) {
  std::unordered_set<const Value*> states;
  for (const State& state : graph.states()) states.insert(state.current);
  const auto detached = [&](Value& value) -> Value& {
    const Value& root = root_of(value);
    const bool needs_copy = root.constant() != nullptr || states.contains(&root);
    return needs_copy ? copy_of(graph, value, "copy") : value;
  };
  std::unordered_set<const Value*> placed;  // Roots that need a buffer of their own.
  for (size_t index = 0; index < graph.outputs().size(); ++index) {
    graph.set_output(index, detached(*graph.outputs()[index].value));
    placed.insert(&root_of(*graph.outputs()[index].value));
  }
  for (const Value* logits : final_logits(graph)) placed.insert(&root_of(*logits));
  for (size_t index = 0; index < graph.states().size(); ++index) {
    const State& state = graph.states()[index];
    if (state.next != state.current) graph.set_next_state(index, detached(*state.next));
  }

  const std::vector<Node*> nodes = graph.nodes();
  const bool waits_for_the_end = may_fail(graph);
  auto last_reads = last_reads_of(nodes);
  std::unordered_map<const Node*, size_t> places;
  for (const Node* node : nodes) places.emplace(node, places.size());
  for (size_t index = 0; index < graph.states().size(); ++index) {
    const State& state = graph.states()[index];
    if (state.next == state.current) continue;
    const Value& root = root_of(*state.next);
    const Node* writer = root.producer();
    const bool is_in_time =
        writer != nullptr &&
        last_reads[state.current] <=
            places[writer] + (may_update(*writer, root, *state.current) ? 1 : 0);
    if (waits_for_the_end || !is_in_time || !placed.insert(&root).second)
      graph.set_next_state(index, copy_of(graph, *state.next, "store_state"));
  }
}

}  // namespace strop::mcu
