#include "ir/demands.h"

#include <algorithm>

#include "ir/limits.h"
#include "ir/ops/pool.h"
#include "support/text.h"

namespace strop {
namespace {

// By value id: constants, and what is only another form of them, such as dequantized weights.
std::vector<bool> find_weights(const Graph& graph) {
  std::vector<bool> is_weight(graph.value_count());
  for (const Node* node : graph.nodes()) {
    bool has_only_weights = true;
    std::int64_t largest = 0;
    for (const Value* input : node->inputs()) {
      if (input->constant() != nullptr) is_weight[input->id()] = true;
      has_only_weights &= is_weight[input->id()];
      largest = std::max(largest, input->type().elements());
    }
    for (const Value* output : node->outputs()) {
      is_weight[output->id()] = has_only_weights && output->type().elements() <= largest;
    }
  }
  return is_weight;
}

std::int64_t peak_live_bytes(const Graph& graph, const std::vector<bool>& is_weight) {
  const auto bytes_of = [&](const Value& value) {
    return is_weight[value.id()] ? 0 : value.type().bytes();
  };
  std::vector<size_t> uses_seen(graph.value_count());
  std::int64_t live = 0;
  const auto release_if_done = [&](const Value& value) {
    const bool is_done = uses_seen[value.id()] == value.consumers().size() && !value.is_result();
    if (is_done && value.producer() != nullptr) live -= bytes_of(value);
  };
  for (const Value* input : graph.inputs()) live += input->type().bytes();
  for (const State& state : graph.states()) live += state.current->type().bytes();

  std::int64_t peak = live;
  for (const Node* node : graph.nodes()) {
    for (const Value* output : node->outputs()) live += bytes_of(*output);
    peak = std::max(peak, live);
    for (const Value* input : node->inputs()) {
      ++uses_seen[input->id()];
      release_if_done(*input);
    }
    for (const Value* output : node->outputs()) release_if_done(*output);
  }

  // The caller gets each output apart, even those that are one value.
  std::int64_t returned = 0;
  for (const GraphOutput& output : graph.outputs()) returned += output.value->type().bytes();
  return std::max(peak, returned);
}

// Kernels pack their own copy.
std::int64_t weight_bytes_by_use(const Graph& graph, const std::vector<bool>& is_weight) {
  std::int64_t bytes = 0;
  for (const Node* node : graph.nodes()) {
    if (node->macs() == 0) continue;
    for (const Value* input : node->inputs()) {
      if (is_weight[input->id()]) bytes += input->type().bytes();
    }
  }
  return bytes;
}

}  // namespace

std::int64_t operations_of(const Node& node) {
  std::int64_t count = node.macs();
  if (const auto* pool = node.get_if<Pool>()) {
    count = node.output().type().elements();
    for (size_t i = 0; i < pool->kernel.size(); ++i) {
      count *= std::min(pool->kernel[i], node.input(0).shape()[i + 1]);
    }
  }
  for (const Value* input : node.inputs()) count = std::max(count, input->type().elements());
  for (const Value* output : node.outputs()) count = std::max(count, output->type().elements());
  return std::min(count, limits::kMaxOperations + 1);
}

void check_demands(const Graph& graph) {
  const std::vector<bool> is_weight = find_weights(graph);
  if (const std::int64_t bytes = peak_live_bytes(graph, is_weight); bytes > limits::kMaxLiveBytes) {
    limits::exceed("it needs {} of tensors at once; the limit is {}. Use a smaller input or batch",
                   format_bytes(bytes), format_bytes(limits::kMaxLiveBytes));
  }
  if (const std::int64_t bytes = weight_bytes_by_use(graph, is_weight);
      bytes > limits::kMaxWeightBytes) {
    limits::exceed("its layers use {} of weights between them; the limit is {}. Split the model",
                   format_bytes(bytes), format_bytes(limits::kMaxWeightBytes));
  }
  std::int64_t operations = 0;
  for (const Node* node : graph.nodes()) operations += operations_of(*node);
  if (operations > limits::kMaxOperations) {
    limits::exceed(
        "one call takes more than {} operations, which is the limit. Use a smaller input or batch",
        with_commas(limits::kMaxOperations));
  }
}

void FoldingDemands::add(const Node& node) {
  for (const Value* input : node.inputs()) {
    if (input->constant() != nullptr && sources_.insert(input).second) {
      source_bytes_ += input->type().bytes();
    }
  }
  for (const Value* output : node.outputs()) result_bytes_ += output->type().bytes();
  operations_ += operations_of(node);
}

bool FoldingDemands::has_time_for(const Node& node) const {
  return operations_ + operations_of(node) <=
         limits::kFoldingOperations + limits::kMaxGrowthFactor * source_bytes_;
}

void FoldingDemands::check() const {
  constexpr std::string_view kWayOut = "Export it with its constants stored in full";
  const std::int64_t growth = limits::kMaxGrowthFactor * source_bytes_;
  if (const std::int64_t limit = limits::kFoldingAllowance + growth; result_bytes_ > limit) {
    limits::exceed("working out its constants takes {}; the limit is {}. {}",
                   format_bytes(result_bytes_), format_bytes(limit), kWayOut);
  }
  if (const std::int64_t limit = limits::kFoldingOperations + growth; operations_ > limit) {
    limits::exceed(
        "working out its constants takes more than {} operations, which is the limit. {}",
        with_commas(limit), kWayOut);
  }
}

}  // namespace strop
