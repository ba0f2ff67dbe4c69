#include <algorithm>

#include "reference/reference.h"
#include "support/error.h"
#include "support/text.h"

namespace strop::reference {
namespace {

// The tensors that are alive during one call.
class Frame {
 public:
  explicit Frame(const Graph& graph) : tensors_(graph.value_count()) {}

  const Tensor& get(const Value& value) const {
    return value.constant() != nullptr ? *value.constant() : tensors_[value.id()].value();
  }

  void set(const Value& value, const Tensor& tensor) {
    if (tensor.dtype() != value.dtype() || tensor.shape() != value.shape()) {
      fail("'{}' must be {}, but is {}", value.name(), to_string(value.type()),
           to_string(tensor.type()));
    }
    tensors_[value.id()] = tensor.with_type(value.type());
  }

  Tensor& make(const Value& value) { return tensors_[value.id()].emplace(value.type()); }

  Tensors get_all(std::span<Value* const> values) const {
    Tensors all;
    all.reserve(values.size());
    for (const Value* value : values) all.push_back(get(*value));
    return all;
  }

  void release(const Value& value) { tensors_[value.id()].reset(); }

 private:
  std::vector<std::optional<Tensor>> tensors_;
};

// A kernel may own scratch in proportion to its tensors. Beside the work on large ones, preparing
// it again costs little.
bool is_worth_keeping_kernel(const Node& node) {
  constexpr std::int64_t kMostElements = 1 << 17;
  const auto is_small = [](const Value* value) {
    return value->type().elements() <= kMostElements;
  };
  return std::ranges::all_of(node.inputs(), is_small) &&
         std::ranges::all_of(node.outputs(), is_small);
}

}  // namespace

Interpreter::Interpreter(const Graph& graph)
    : graph_(graph),
      nodes_(graph.nodes()),
      kernels_(nodes_.size()),
      last_reader_(graph.value_count()) {
  for (const Node* node : nodes_) {
    for (const Value* input : node->inputs()) {
      if (!input->is_result()) last_reader_[input->id()] = node;
    }
  }
  reset();
}

void Interpreter::reset() {
  states_.clear();
  for (const State& state : graph_.states()) states_.push_back(state.initial);
}

Tensors Interpreter::run(const Tensors& inputs, const Observer& observer) {
  require(inputs.size() == graph_.inputs().size(), "the model takes {}, but was given {}",
          counted(std::ssize(graph_.inputs()), "input"), inputs.size());
  Frame frame(graph_);
  for (size_t i = 0; i < inputs.size(); ++i) frame.set(*graph_.inputs()[i], inputs[i]);
  for (size_t i = 0; i < states_.size(); ++i) frame.set(*graph_.states()[i].current, states_[i]);

  std::vector<const void*> arguments;
  std::vector<void*> results;
  for (size_t index = 0; index < nodes_.size(); ++index) {
    const Node* node = nodes_[index];
    Kernel& kernel = kernels_[index];
    if (!kernel) kernel = prepare(*node);
    arguments.clear();
    results.clear();
    for (const Value* input : node->inputs()) arguments.push_back(frame.get(*input).bytes().data());
    for (const Value* output : node->outputs()) {
      results.push_back(frame.make(*output).mutable_bytes().data());
    }
    try {
      kernel(arguments, results);
    } catch (const Error& error) {
      fail("{}: {}", describe(*node), error.what());
    }
    if (!is_worth_keeping_kernel(*node)) kernel = nullptr;
    if (observer) {
      Tensors observed = frame.get_all(node->outputs());
      observer(*node, frame.get_all(node->inputs()), observed);
      for (size_t i = 0; i < observed.size(); ++i) frame.set(node->output(i), observed[i]);
    }
    for (const Value* input : node->inputs()) {
      if (last_reader_[input->id()] == node) frame.release(*input);
    }
  }

  for (size_t i = 0; i < states_.size(); ++i) states_[i] = frame.get(*graph_.states()[i].next);
  Tensors outputs;
  for (const GraphOutput& output : graph_.outputs()) outputs.push_back(frame.get(*output.value));
  return outputs;
}

}  // namespace strop::reference
