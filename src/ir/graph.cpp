#include "ir/graph.h"

#include <algorithm>

#include "ir/allowance.h"
#include "ir/limits.h"
#include "support/error.h"

namespace strop {
namespace {

// Names and lists count because a file can store one once, and have every node point to it.
std::int64_t footprint_of(const TensorType& type) {
  const size_t channels = type.is_quantized() ? type.quantization->scales.size() : 0;
  return sizeof(TensorType) + channels * (sizeof(float) + sizeof(std::int32_t));
}

std::int64_t footprint_of(const Origin& origin, std::span<Value* const> inputs) {
  std::int64_t bytes = sizeof(Node) + origin.name.size();
  for (const std::string& source : origin.sources) bytes += std::ssize(source);
  for (const Value* input : inputs) bytes += footprint_of(input->type());
  return bytes;
}

}  // namespace

Graph Graph::clone() const {
  Graph copy;
  // After the passes, most values are out of use. Their places in the copy stay null.
  copy.values_.resize(values_.size());
  const auto twin = [&](const Value* value) -> Value& {
    std::unique_ptr<Value>& place = copy.values_[value->id()];
    if (place == nullptr) {
      Allowance::spend(sizeof(Value) + value->name().size() + footprint_of(value->type()));
      place = std::make_unique<Value>(value->id(), value->name(), value->type());
      place->constant_ = value->constant_;
    }
    return *place;
  };

  for (const Node& node : nodes_) {
    Node& added = copy.insert_node(node.op(), node.origin(), nullptr);
    for (const Value* input : node.inputs()) added.set_input(added.inputs().size(), twin(input));
    for (const Value* output : node.outputs()) {
      added.outputs_.push_back(&twin(output));
      twin(output).producer_ = &added;
    }
  }
  for (const Value* input : inputs_) copy.inputs_.push_back(&twin(input));
  for (const GraphOutput& output : outputs_) copy.add_output(output.name, twin(output.value));
  for (const State& state : states_) {
    copy.states_.push_back({&twin(state.current), nullptr, state.initial});
    rebind_result(copy.states_.back().next, twin(state.next));
  }
  copy.last_name_suffix_ = last_name_suffix_;
  return copy;
}

Value& Graph::add_input(std::string name, TensorType type) {
  return *inputs_.emplace_back(&add_value(std::move(name), std::move(type)));
}

Value& Graph::add_constant(Tensor tensor, std::string name) {
  Value& value = add_value(std::move(name), tensor.type());
  value.constant_ = std::move(tensor);
  return value;
}

void Graph::add_output(std::string name, Value& value) {
  Allowance::spend(std::ssize(name));
  outputs_.push_back({std::move(name), nullptr});
  rebind_result(outputs_.back().value, value);
}

Value& Graph::add_state(std::string name, Tensor initial) {
  Value& current = add_value(std::move(name), initial.type());
  states_.push_back({&current, nullptr, std::move(initial)});
  rebind_result(states_.back().next, current);
  return current;
}

void Graph::set_next_state(size_t index, Value& next) {
  rebind_result(states_.at(index).next, next);
}

void Graph::remove_state(size_t index) {
  --states_.at(index).next->result_uses_;
  states_.erase(states_.begin() + static_cast<std::ptrdiff_t>(index));
}

void Graph::feed_back(size_t input, size_t output, Tensor initial) {
  // The state takes over the output's use of its value.
  states_.push_back({inputs_.at(input), outputs_.at(output).value, std::move(initial)});
  inputs_.erase(inputs_.begin() + static_cast<std::ptrdiff_t>(input));
  outputs_.erase(outputs_.begin() + static_cast<std::ptrdiff_t>(output));
}

Node& Graph::add_node(Op op, std::span<Value* const> inputs, Origin origin, Node* position) {
  limits::check_node_count(nodes_.size() + 1);
  Allowance::spend(footprint_of(origin, inputs));
  std::vector<TensorType> input_types;
  input_types.reserve(inputs.size());
  for (const Value* input : inputs) input_types.push_back(input->type());
  std::vector<TensorType> output_types = op.infer(input_types);
  for (const TensorType& type : output_types) validate(type);

  origin.name = unique_node_name(origin.name.empty() ? std::string(op.name()) : origin.name);
  Node& node = insert_node(std::move(op), std::move(origin), position);
  for (Value* input : inputs) node.set_input(node.inputs().size(), *input);
  for (TensorType& type : output_types) {
    const size_t index = node.outputs_.size();
    Value& output = add_value(index == 0 ? node.name() : fmt::format("{}:{}", node.name(), index),
                              std::move(type));
    output.producer_ = &node;
    node.outputs_.push_back(&output);
  }
  return node;
}

void Graph::replace_uses(Value& from, Value& to) {
  if (&from == &to) return;
  for (Node* consumer : from.consumers_) std::ranges::replace(consumer->inputs_, &from, &to);
  to.consumers_.insert(to.consumers_.end(), from.consumers_.begin(), from.consumers_.end());
  from.consumers_.clear();
  if (!from.is_result()) return;
  for (GraphOutput& output : outputs_) {
    if (output.value == &from) rebind_result(output.value, to);
  }
  for (State& state : states_) {
    if (state.next == &from) rebind_result(state.next, to);
  }
}

void Graph::set_output(size_t index, Value& value) {
  rebind_result(outputs_.at(index).value, value);
}

Value& Graph::retype_input(size_t index, TensorType type) {
  Value*& slot = inputs_.at(index);
  slot = &add_value(slot->name(), std::move(type));
  return *slot;
}

void Graph::reorder(std::span<Node* const> order) {
  for (Node* node : order) nodes_.splice(nodes_.end(), nodes_, node->position_);
}

void Graph::remove_dead_nodes() {
  const auto is_used = [](const Value* value) {
    return value->is_result() || !value->consumers().empty();
  };
  for (auto node = nodes_.end(); node != nodes_.begin();) {
    if (std::ranges::any_of((--node)->outputs(), is_used)) continue;
    for (Value* input : node->inputs()) input->drop_consumer(*node);
    for (Value* output : node->outputs()) output->producer_ = nullptr;
    node = nodes_.erase(node);
  }
  for (const auto& value : values_) {
    if (value != nullptr && !is_used(value.get())) value->constant_.reset();
  }
}

std::vector<Node*> Graph::nodes() const {
  std::vector<Node*> snapshot;
  snapshot.reserve(nodes_.size());
  for (Node& node : nodes_) snapshot.push_back(&node);
  return snapshot;
}

std::int64_t Graph::macs() const {
  std::int64_t total = 0;
  for (const Node& node : nodes_) total += node.macs();
  return total;
}

Value& Graph::add_value(std::string name, TensorType type) {
  validate(type);
  Allowance::spend(sizeof(Value) + name.size() + footprint_of(type));
  const auto id = static_cast<int>(values_.size());
  return *values_.emplace_back(std::make_unique<Value>(id, std::move(name), std::move(type)));
}

Node& Graph::insert_node(Op op, Origin origin, Node* position) {
  const auto added = nodes_.emplace(position != nullptr ? position->position_ : nodes_.end(),
                                    std::move(op), std::move(origin));
  added->position_ = added;
  return *added;
}

std::string Graph::unique_node_name(const std::string& wanted) {
  std::string name = wanted;
  while (!last_name_suffix_.try_emplace(name, 0).second) {
    name = fmt::format("{}.{}", wanted, ++last_name_suffix_[wanted]);
  }
  return name;
}

void Graph::rebind_result(Value*& slot, Value& value) {
  if (slot != nullptr) --slot->result_uses_;
  slot = &value;
  ++value.result_uses_;
}

}  // namespace strop
