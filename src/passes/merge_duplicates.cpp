#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "passes/passes.h"

namespace strop::passes {
namespace {

// Readers make a new constant for each number in the model, so these are compared by content.
bool is_number(const Value& value) {
  return value.constant() != nullptr && value.type().elements() == 1;
}

bool is_same_operand(const Value* a, const Value* b) {
  return a == b || (is_number(*a) && is_number(*b) && *a->constant() == *b->constant());
}

bool is_duplicate(const Node& a, const Node& b) {
  return a.op() == b.op() && std::ranges::equal(a.inputs(), b.inputs(), is_same_operand) &&
         std::ranges::equal(a.outputs(), b.outputs(), {}, &Value::type, &Value::type);
}

// Equal for duplicates, and seldom otherwise.
std::string fingerprint(const Node& node) {
  std::string text = fmt::format("{} {}", node.op().name(), node.op().attributes());
  for (const Value* input : node.inputs()) {
    text += is_number(*input) ? fmt::format(" {}", input->constant()->to_floats().front())
                              : fmt::format(" %{}", input->id());
  }
  for (const Value* output : node.outputs()) text += to_string(output->type());
  return text;
}

void merge_among(Graph& graph, const std::vector<Node*>& nodes) {
  std::unordered_map<std::string, Node*> first_of_kind;
  for (Node* node : nodes) {
    Node* first = first_of_kind.try_emplace(fingerprint(*node), node).first->second;
    if (first == node || !is_duplicate(*first, *node)) continue;
    for (size_t i = 0; i < node->outputs().size(); ++i) {
      graph.replace_uses(node->output(i), first->output(i));
    }
    if (first->origin().sources.empty()) first->add_sources(*node);
  }
  graph.remove_dead_nodes();
}

}  // namespace

void merge_duplicates(Graph& graph) { merge_among(graph, graph.nodes()); }

void merge_constant_duplicates(Graph& graph) {
  std::vector<Node*> nodes;
  std::unordered_set<const Node*> constant_nodes;
  const auto is_known = [&](const Value* value) {
    return value->constant() != nullptr || constant_nodes.contains(value->producer());
  };
  for (Node* node : graph.nodes()) {
    if (!std::ranges::all_of(node->inputs(), is_known)) continue;
    nodes.push_back(node);
    constant_nodes.insert(node);
  }
  merge_among(graph, nodes);
}

}  // namespace strop::passes
