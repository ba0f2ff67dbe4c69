#include <algorithm>
#include <numeric>

#include "ir/builder.h"
#include "ir/ops/conv.h"
#include "ir/ops/movement.h"
#include "passes/channels/channel_flow.h"
#include "passes/match.h"
#include "passes/passes.h"
#include "passes/take.h"
#include "support/arithmetic.h"

namespace strop::passes {
namespace {

// One channel alone would turn per-channel scales into a single one, which rounds differently.
constexpr std::int64_t kMinChannels = 2;

// Values that are joined by operators that keep channels apart form a group, and all of a group's
// values keep the same channels: those that anything needs of any of them.
class ChannelGroups {
 public:
  explicit ChannelGroups(const Graph& graph)
      : parents_(graph.value_count()), needed_(graph.value_count()) {
    std::iota(parents_.begin(), parents_.end(), 0);
    const std::vector<Node*> nodes = graph.nodes();
    for (const Node* node : nodes) join_through(*node);
    for (const Node* node : nodes) keep_what_cannot_change(*node);
    // Whatever makes a layer's output needed comes after the layer, so one walk finds it.
    for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) keep_weighted_inputs(**node);
  }

  // Ascending.
  Indices kept_channels(const Value& value, std::int64_t multiple) {
    const ChannelSet& needed = needed_of(value);
    const std::int64_t count = std::ranges::count(needed, true);
    std::int64_t extra = round_up(std::max(count, kMinChannels), multiple) - count;
    Indices kept;
    for (std::int64_t channel = 0; channel < std::ssize(needed); ++channel) {
      if (needed[channel] || extra-- > 0) kept.push_back(channel);
    }
    return kept;
  }

 private:
  int root_of(int id) {
    while (parents_[id] != id) id = parents_[id] = parents_[parents_[id]];
    return id;
  }

  ChannelSet& needed_of(const Value& value) {
    ChannelSet& needed = needed_[root_of(value.id())];
    needed.resize(channel_count(value));
    return needed;
  }

  void join_through(const Node& node) {
    if (channel_flow(node) != ChannelFlow::Separate) return;
    for (const Value* input : node.inputs()) {
      if (input->constant() == nullptr)
        parents_[root_of(input->id())] = root_of(node.output().id());
    }
  }

  void keep_what_cannot_change(const Node& node) {
    const auto keep_all = [&](const Value& value) {
      if (value.dtype() == DType::Int8) needed_of(value).assign(channel_count(value), true);
    };
    const bool is_unknown = channel_flow(node) == ChannelFlow::Unknown;
    for (const Value* input : node.inputs()) {
      if (is_unknown || input->producer() == nullptr) keep_all(*input);
    }
    for (const Value* output : node.outputs()) {
      if (is_unknown || output->is_result()) keep_all(*output);
    }
  }

  void keep_weighted_inputs(const Node& layer) {
    if (channel_flow(layer) != ChannelFlow::Mixed) return;
    const ChannelSet outputs = needed_of(layer.output());
    ChannelSet& inputs = needed_of(layer.input(0));
    for (std::int64_t channel = 0; channel < std::ssize(outputs); ++channel) {
      if (!outputs[channel]) continue;
      if (std::ranges::find(inputs, false) == inputs.end()) return;
      const std::span<const std::int8_t> filter = filter_of(layer, channel);
      for (size_t i = 0; i < filter.size(); ++i) {
        if (filter[i] != 0) inputs[i % inputs.size()] = true;
      }
    }
  }

  std::vector<int> parents_;
  std::vector<ChannelSet> needed_;  // By the id of a group's root.
};

struct Narrowing {
  Node* node;
  ChannelFlow flow;
  Indices inputs;
  Indices outputs;
};

Op narrowed_operator(const Narrowing& narrowing) {
  const Node& node = *narrowing.node;
  if (node.is<Reshape>()) {
    Reshape reshape = node.as<Reshape>();
    reshape.shape.back() = std::ssize(narrowing.outputs);
    return reshape;
  }
  if (node.is<Conv>() && narrowing.flow == ChannelFlow::Separate) {
    Conv depthwise = node.as<Conv>();
    depthwise.groups = std::ssize(narrowing.outputs);
    return depthwise;
  }
  return node.op();
}

Tensor narrowed_constant(const Narrowing& narrowing, size_t index) {
  const Tensor& whole = *narrowing.node->input(index).constant();
  const int last_axis = whole.type().rank() - 1;
  if (index == 0 || !has_weights(*narrowing.node)) return take(whole, last_axis, narrowing.inputs);
  const Tensor filters = take(whole, 0, narrowing.outputs);
  const bool spans_inputs = index == 1 && narrowing.flow == ChannelFlow::Mixed;
  return spans_inputs ? take(filters, last_axis, narrowing.inputs) : filters;
}

// The node's computed inputs have been narrowed already.
void narrow(Graph& graph, const Narrowing& narrowing) {
  Node& node = *narrowing.node;
  for (size_t i = 0; i < node.inputs().size(); ++i) {
    if (node.input(i).constant() == nullptr) continue;
    node.set_input(i, graph.add_constant(narrowed_constant(narrowing, i), node.input(i).name()));
  }
  if (std::ssize(narrowing.outputs) == channel_count(node.output())) return;
  Value& result =
      Builder(graph, node)
          .add(narrowed_operator(narrowing), {node.inputs().begin(), node.inputs().end()},
               node.output().quantization());
  graph.replace_uses(node.output(), result);
}

}  // namespace

void remove_dead_channels(Graph& graph, std::int64_t multiple) {
  ChannelGroups groups(graph);
  std::vector<Narrowing> narrowings;
  for (Node* node : graph.nodes()) {
    const ChannelFlow flow = channel_flow(*node);
    if (flow == ChannelFlow::Unknown) continue;
    Indices outputs = groups.kept_channels(node->output(), multiple);
    Indices inputs =
        flow == ChannelFlow::Mixed ? groups.kept_channels(node->input(0), multiple) : outputs;
    if (std::ssize(inputs) < channel_count(node->input(0)) ||
        std::ssize(outputs) < channel_count(node->output())) {
      narrowings.push_back({node, flow, std::move(inputs), std::move(outputs)});
    }
  }
  for (const Narrowing& narrowing : narrowings) narrow(graph, narrowing);
  graph.remove_dead_nodes();
}

}  // namespace strop::passes
