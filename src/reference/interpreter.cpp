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

  void release(const Value& value) { tensors_[value.id()].reset(); }

 private:
  std::vector<std::optional<Tensor>> tensors_;
};

}  // namespace

Interpreter::Interpreter(const Graph& graph)
    : graph_(graph), nodes_(graph.nodes()), last_reader_(graph.value_count()) {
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

  for (const Node* node : nodes_) {
    Tensors arguments;
    for (const Value* input : node->inputs()) arguments.push_back(frame.get(*input));
    const Tensors results = evaluate(*node, arguments);
    if (observer) observer(*node, arguments, results);
    for (size_t i = 0; i < results.size(); ++i) frame.set(node->output(i), results[i]);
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
