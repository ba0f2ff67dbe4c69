#include "ir/verify.h"

#include "support/error.h"

namespace strop {
namespace {

void verify_outputs(const Node& node) {
  const std::vector<TensorType> expected = node.op().infer(node.input_types());
  require(expected.size() == node.outputs().size(), "it has {} outputs instead of {}",
          node.outputs().size(), expected.size());
  for (size_t i = 0; i < expected.size(); ++i) {
    const TensorType& actual = node.output(i).type();
    if (actual.dtype != expected[i].dtype || actual.shape != expected[i].shape) {
      fail("its output is {}, but its inputs give {}", to_string(actual), to_string(expected[i]));
    }
  }
}

}  // namespace

void verify(const Graph& graph) {
  std::vector<bool> defined(graph.value_count());
  const auto require_defined = [&](const Value& value) {
    require(defined[value.id()] || value.constant() != nullptr,
            "'{}' is used before it is computed", value.name());
  };

  for (const Value* input : graph.inputs()) defined[input->id()] = true;
  for (const State& state : graph.states()) defined[state.current->id()] = true;
  for (const Node* node : graph.nodes()) {
    with_context(describe(*node), [&] {
      for (const Value* input : node->inputs()) require_defined(*input);
      verify_outputs(*node);
    });
    for (const Value* output : node->outputs()) defined[output->id()] = true;
  }
  for (const GraphOutput& output : graph.outputs()) require_defined(*output.value);
  for (const State& state : graph.states()) {
    require_defined(*state.next);
    require(state.next->type() == state.current->type(), "the state '{}' changes from {} to {}",
            state.current->name(), to_string(state.current->type()), to_string(state.next->type()));
  }
}

}  // namespace strop
