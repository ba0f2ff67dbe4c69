#include <algorithm>
#include <map>
#include <set>

#include "ir/demands.h"
#include "ir/ops/conversion.h"
#include "ir/ops/fourier.h"
#include "ir/ops/movement.h"
#include "passes/match.h"
#include "passes/passes.h"
#include "passes/transposed.h"
#include "reference/reference.h"
#include "support/error.h"
#include "support/mapped_pages.h"

namespace strop::passes {
namespace {

// How many more elements a folded result may have than the constants that it is made from.
constexpr std::int64_t kMaxGrowth = 4096;

std::int64_t growth_of(const Node& node) {
  std::int64_t growth = 0;
  for (const Value* output : node.outputs()) growth += output->type().elements();
  for (const Value* input : std::set(node.inputs().begin(), node.inputs().end())) {
    growth -= input->type().elements();
  }
  return growth;
}

// Kernels pack weights ahead of time, so what leads to weights is folded however much it grows.
std::set<const Node*> nodes_that_make_weights(const Graph& graph) {
  std::set<const Node*> makers;
  const std::vector<Node*> nodes = graph.nodes();
  for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) {
    const bool is_maker = makers.contains(*node);
    if (!is_maker && !has_weights(**node) && !is_fft(**node)) continue;
    for (const Value* input : (*node)->inputs().subspan(is_maker ? 0 : 1)) {
      makers.insert(input->producer());
    }
  }
  return makers;
}

Tensors evaluate_constants(const Node& node) {
  Tensors inputs;
  for (const Value* input : node.inputs()) inputs.push_back(*input->constant());
  Tensors results = with_context(describe(node), [&]() -> Tensors {
    const auto* transpose = node.get_if<Transpose>();
    if (transpose == nullptr) return reference::evaluate(node, inputs);
    // Nearly all of a model's bytes come this way, for which the reference is too slow.
    return {transposed(inputs.front(), transpose->permutation).with_type(node.output().type())};
  });
  for (const Tensor& input : inputs) release_mapped_pages(input.bytes());
  return results;
}

// Several constants may share their elements, and each has its own nodes to transpose or dequantize
// it. Their results share their elements too.
class Evaluator {
 public:
  Tensors results_of(const Node& node) {
    if (moves_no_element(node)) return {node.input(0).constant()->with_type(node.output().type())};
    std::vector<const std::byte*> addresses;
    for (const Value* input : node.inputs()) addresses.push_back(input->constant()->bytes().data());
    auto& [earlier, results] = latest_[addresses];
    if (earlier == nullptr || earlier->op() != node.op() ||
        earlier->input_types() != node.input_types() ||
        earlier->output().type() != node.output().type()) {
      results = evaluate_constants(node);
      earlier = &node;
    }
    return results;
  }

 private:
  std::map<std::vector<const std::byte*>, std::pair<const Node*, Tensors>> latest_;
};

void replace_by_results(Graph& graph, const Node& node, const Tensors& results) {
  for (size_t i = 0; i < results.size(); ++i) {
    graph.replace_uses(node.output(i), graph.add_constant(results[i], node.output(i).name()));
  }
}

std::vector<const Node*> nodes_to_fold(const Graph& graph, bool (*is_wanted)(const Node&)) {
  const std::set<const Node*> weight_makers = nodes_that_make_weights(graph);
  std::vector<const Node*> nodes;
  std::set<const Node*> chosen;
  const auto is_known = [&](const Value* value) {
    return value->constant() != nullptr || chosen.contains(value->producer());
  };
  FoldingDemands demands;
  for (const Node* node : graph.nodes()) {
    if (!std::ranges::all_of(node->inputs(), is_known) || !is_wanted(*node)) continue;
    const bool is_cheap = growth_of(*node) <= kMaxGrowth && demands.has_time_for(*node);
    if (!is_cheap && !weight_makers.contains(node)) continue;
    nodes.push_back(node);
    chosen.insert(node);
    demands.add(*node);
  }
  demands.check();
  return nodes;
}

void fold_where(Graph& graph, bool (*is_wanted)(const Node&)) {
  // The steps of a loop all transpose the same weights, which counts once toward the limits.
  merge_constant_duplicates(graph);
  Evaluator evaluator;
  for (const Node* node : nodes_to_fold(graph, is_wanted)) {
    if (!std::ranges::all_of(node->inputs(), &Value::constant)) continue;
    if (!reference::why_unsupported(*node)) {
      replace_by_results(graph, *node, evaluator.results_of(*node));
    }
  }
  graph.remove_dead_nodes();
}

}  // namespace

void fold_constants(Graph& graph) {
  fold_where(graph, [](const Node&) { return true; });
}

void fold_constants_up_to_dequantize(Graph& graph) {
  fold_where(graph, [](const Node& node) { return !node.is<Dequantize>(); });
}

}  // namespace strop::passes
